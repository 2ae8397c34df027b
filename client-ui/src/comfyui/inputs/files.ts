import { useMutation } from "@tanstack/react-query";
import { useLiveQuery } from "../api/live";
import { api } from "../api/routes";

export function useLoadArea() {
  return useLiveQuery({ queryKey: ["loadArea"], queryFn: api.loadArea });
}

/** Uploads the first of some files, and hands on its name. */
export function useUpload(onUploaded: (name: string) => unknown, subfolder?: string) {
  return useMutation({
    mutationFn: async ([file]: File[]) => {
      if (file) await onUploaded((await api.upload(file, subfolder)).name);
    },
  });
}
