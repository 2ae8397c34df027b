//! An inverted index: for each term, the numbers of the assets that have it.
//!
//! Numbers are grouped in shards, so that adding an asset rewrites only short lists, however many
//! assets there are. A row's key is its shard and its term, and its value two bytes for each number.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use dsh_wasm_sdk::Result;
use dsh_wasm_sdk::store::{Changes, Raw, Store, Table};

pub const SHARD: u32 = 4096;
const TERMS: Table<Raw> = Table::new("asset-terms");

const MAX_WORD_CHARS: usize = 32;

type Members = [u64; SHARD as usize / 64];

/// The words of a text, in lower case. Scripts without spaces give each pair of characters.
pub fn words(text: &str) -> BTreeSet<String> {
    let is_unspaced = |it: &char| matches!(*it as u32, 0xe00..=0xeff | 0x2e80..=0xd7af | 0xf900..=0xfaff | 0x20000..);
    let (characters, mut words): (Vec<_>, _) =
        (text.to_lowercase().chars().collect(), BTreeSet::new());
    let parts = characters.split(|it| !it.is_alphanumeric());
    for run in parts.flat_map(|part| part.chunk_by(|a, b| is_unspaced(a) == is_unspaced(b))) {
        match is_unspaced(&run[0]) {
            true => words.extend((0..run.len()).map(|at| run[at..].iter().take(2).collect())),
            false => _ = words.insert(run.iter().take(MAX_WORD_CHARS).collect()),
        }
    }
    words
}

fn key(shard: u32, term: &str) -> String {
    format!("{shard:05x}{term}")
}

/// Adds numbers to their terms, or removes them. Call it once in a transaction for any one shard.
pub fn change(
    store: &Store,
    changes: &Changes,
    entries: &[(u32, Vec<String>)],
    add: bool,
) -> Result<()> {
    let mut rows = BTreeMap::<_, Vec<_>>::new();
    for (number, terms) in entries {
        let member = ((number % SHARD) as u16).to_le_bytes();
        terms
            .iter()
            .for_each(|term| rows.entry(key(number / SHARD, term)).or_default().push(member));
    }
    for (key, changed) in rows {
        let mut members = store.bytes(&TERMS, &key)?.unwrap_or_default().as_chunks().0.to_vec();
        match add {
            true => members.extend(changed),
            false => members.retain(|member| !changed.contains(member)),
        }
        match members.is_empty() {
            true => changes.remove(&TERMS, &key)?,
            false => changes.put_bytes(&TERMS, &key, members.as_flattened())?,
        }
    }
    Ok(())
}

/// One page of the numbers that have a term in each of the ranges, highest first, and how many
/// there are in all. `shards` falls.
pub fn find(
    store: &Store,
    shards: impl Iterator<Item = u32>,
    ranges: &[Range<String>],
    page: Range<usize>,
) -> Result<(Vec<u32>, usize)> {
    let (mut found, mut total) = (Vec::new(), 0);
    for shard in shards {
        let mut common: Members = [u64::MAX; _];
        for terms in ranges {
            let mut members: Members = [0; _];
            store.scan(
                &TERMS,
                key(shard, &terms.start)..key(shard, &terms.end),
                &mut |_, row| {
                    for member in row.as_chunks().0.iter().map(|bytes| u16::from_le_bytes(*bytes)) {
                        members[usize::from(member) % SHARD as usize / 64] |= 1 << (member % 64);
                    }
                    Ok(())
                },
            )?;
            common.iter_mut().zip(members).for_each(|(common, members)| *common &= members);
            if common == [0; _] {
                break;
            }
        }
        let count = common.iter().map(|bits| bits.count_ones() as usize).sum::<usize>();
        if total < page.end && total + count > page.start {
            let members =
                (0..SHARD).rev().filter(|it| common[*it as usize / 64] >> (it % 64) & 1 == 1);
            let members =
                members.skip(page.start.saturating_sub(total)).take(page.len() - found.len());
            found.extend(members.map(|member| shard * SHARD + member));
        }
        total += count;
    }
    Ok((found, total))
}

#[cfg(test)]
mod tests {
    use dsh_wasm_sdk::store::starting;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn words_are_split_in_any_script() {
        assert_eq!(
            Vec::from_iter(words("A Föx, 85mm窗边女孩")),
            ["85mm", "a", "föx", "女孩", "孩", "窗边", "边女"]
        );
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 40, ..Config::default() })]

        #[test]
        fn the_index_agrees_with_looking_at_everything(
            assets in prop::collection::btree_map(0..3 * SHARD, ("[ab]{1,2}( [ab]{1,2}){0,2}", any::<bool>()), 0..40),
            query in "[ab]{1,2}( [ab]{1,2})?",
            offset in 0..12usize,
        ) {
            let folder = tempfile::tempdir().unwrap();
            let store = Store::new(folder.path().join("store"), String::new(), 1);
            for add in [true, false] {
                let chosen = assets.iter().filter(|(_, (_, stays))| add || !stays);
                let entries: Vec<_> = chosen.map(|(number, (text, _))| (*number, Vec::from_iter(words(text)))).collect();
                store.write(|changes| change(&store, changes, &entries, add)).unwrap();
            }
            let ranges: Vec<_> = query.split(' ').map(starting).collect();
            let fits = |text: &str| query.split(' ').all(|start| text.split(' ').any(|word| word.starts_with(start)));
            let expected: Vec<_> = assets.iter().rev().filter(|(_, (text, stays))| *stays && fits(text)).map(|(number, _)| *number).collect();
            let page = expected.iter().copied().skip(offset).take(5).collect();
            prop_assert_eq!(find(&store, (0..3).rev(), &ranges, offset..offset + 5).unwrap(), (page, expected.len()));
        }
    }
}
