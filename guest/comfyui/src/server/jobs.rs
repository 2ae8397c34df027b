//! The list of all jobs, from `/api/jobs` or, on a server without it, from queue and history.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Entry, Result, Server, Status};
use crate::media::{File, Kind};

/// How far back the list goes on a server without `/api/jobs`.
const MAX_HISTORY: usize = 1000;

#[derive(Default, Deserialize, Serialize, schemars::JsonSchema)]
#[serde(default, rename_all(serialize = "camelCase"))]
pub struct Job {
    pub id: String,
    status: String,
    create_time: Option<u64>,
    execution_start_time: Option<u64>,
    execution_end_time: Option<u64>,
    #[schemars(with = "Option<String>")]
    execution_error: Value,
    outputs_count: Option<usize>,
    #[schemars(with = "Option<File>")]
    preview_output: Value,
    workflow_id: Option<String>,
}

impl Server {
    /// One page, newest first, and how many there are. No `statuses` means all.
    pub async fn jobs(
        &self,
        statuses: &[&str],
        offset: usize,
        limit: usize,
    ) -> Result<(Vec<Job>, usize)> {
        #[derive(Deserialize)]
        struct Page {
            jobs: Vec<Job>,
            pagination: Value,
        }
        let filter = if statuses.is_empty() {
            String::new()
        } else {
            format!("&status={}", statuses.join(","))
        };
        let (mut jobs, total) = match self
            .get::<Page>(&format!("/api/jobs?limit={limit}&offset={offset}{filter}"))
            .await
        {
            Ok(page) => (page.jobs, page.pagination["total"].as_u64().unwrap_or_default() as usize),
            // One odd job in its history makes a server answer 500 here.
            Err(error)
                if error.status().is_some_and(|it| matches!(it.as_u16(), 404 | 405 | 500)) =>
            {
                let mut jobs = self.jobs_from_history().await?;
                jobs.retain(|job| statuses.is_empty() || statuses.contains(&job.status.as_str()));
                let total = jobs.len();
                (jobs.into_iter().skip(offset).take(limit).collect(), total)
            }
            Err(error) => return Err(error),
        };
        for job in &mut jobs {
            job.preview_output = picture_of(&job.preview_output).unwrap_or_default();
            let error = &job.execution_error;
            job.execution_error = error["exception_message"]
                .as_str()
                .or(error.as_str())
                .map(super::refusal::shorten)
                .into();
        }
        Ok((jobs, total))
    }

    async fn jobs_from_history(&self) -> Result<Vec<Job>> {
        let queue = self.queue().await?;
        let history: HashMap<String, Entry> =
            self.get(&format!("/history?max_items={MAX_HISTORY}")).await?;
        let mut history: Vec<_> = history.into_iter().collect();
        history.sort_by(|a, b| b.1.number().total_cmp(&a.1.number()));
        let waiting = queue
            .into_iter()
            .rev()
            .filter(|job| history.iter().all(|(id, _)| *id != job.prompt_id));
        let waiting = waiting.map(|job| {
            let status = if job.running { "in_progress" } else { "pending" };
            Job { id: job.prompt_id, status: status.into(), ..Job::default() }
        });
        Ok(waiting.chain(history.iter().map(|(id, entry)| ended(id, entry))).collect())
    }
}

fn ended(id: &str, entry: &Entry) -> Job {
    let (end, [created, started, finished]) = (entry.end(), entry.times());
    let status = match end.status {
        Status::Completed | Status::Partial => "completed",
        Status::Interrupted => "cancelled",
        Status::Failed | Status::Lost => "failed",
    };
    Job {
        id: id.into(),
        status: status.into(),
        create_time: created.or(started),
        execution_start_time: started,
        execution_end_time: finished,
        execution_error: end.error.into(),
        outputs_count: Some(end.media.len()),
        preview_output: json!(end.media.first()),
        workflow_id: entry.canvas().and_then(|canvas| canvas["id"].as_str()).map(Into::into),
    }
}

/// An output that is a picture, or else the picture that VideoHelperSuite saves beside a video.
fn picture_of(output: &Value) -> Option<Value> {
    let (subfolder, area) =
        (output["subfolder"].as_str().unwrap_or_default(), output["type"].as_str()?);
    let files = ["filename", "workflow"]
        .map(|key| Some(File::within(subfolder, output[key].as_str()?, area)));
    let mut picture = json!(files.into_iter().flatten().find(|file| file.kind() == Kind::Image)?);
    picture["mediaType"] = "images".into();
    Some(picture)
}
