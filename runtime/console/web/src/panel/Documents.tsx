import { LoaderCircle, RefreshCw, Trash2, Upload } from "lucide-react";
import { useState, type ReactNode } from "react";
import { path } from "../api/client";
import { useChange, useRead } from "../api/hooks";
import type { DocumentEntry, KnowledgeOverview, SourceStatus } from "../api/types";
import { Card, Row } from "../ui/Card";
import { Confirm } from "../ui/Dialog";
import { Field } from "../ui/Form";
import { counted, day } from "../ui/format";
import { ErrorNotice, Loaded } from "../ui/Notice";

const MAX_FILE_MIB = 32;
const SHOWN = 50;

export function Documents(): ReactNode {
  return (
    <Loaded
      query={useRead<KnowledgeOverview>("knowledge")}
      whenOff="This assistant has no documents, and takes no uploads."
    >
      {({ sources = [], uploads }) =>
        sources
          .map((source) => ({ ...source, takesUploads: uploads.includes(source.name) }))
          .sort((one, other) => Number(other.takesUploads) - Number(one.takesUploads))
          .map((source) => <Source key={source.name} {...source} />)
      }
    </Loaded>
  );
}

function Source({ name, documents, error, takesUploads }: SourceStatus & { takesUploads: boolean }): ReactNode {
  const refresh = useChange((api) => api.call("POST", path`knowledge/${name}/refresh`));
  const list = useRead<{ documents: DocumentEntry[] }>(path`knowledge/${name}/documents`);
  const refreshButton = (
    <button type="button" disabled={refresh.isPending} onClick={() => refresh.mutate()}>
      <RefreshCw className={refresh.isPending ? "spin" : undefined} /> Refresh
    </button>
  );
  return (
    <Card title={name} about={counted(documents, "document")} actions={!takesUploads && refreshButton}>
      <ErrorNotice error={refresh.error ?? (error && new Error(`this source is out of date: ${error}`))} />
      {takesUploads && <DropZone source={name} />}
      <Loaded query={list}>
        {({ documents }) => <Files source={name} files={documents} canDelete={takesUploads} />}
      </Loaded>
    </Card>
  );
}

const fileRoute = (source: string, file: string) => path`knowledge/${source}/documents?path=${file}`;

function DropZone({ source }: { source: string }): ReactNode {
  const [current, setCurrent] = useState("");
  // One file that is refused doesn't hold back the rest.
  const upload = useChange(async (api, files: File[]) => {
    const failures: Error[] = [];
    for (const file of files) {
      setCurrent(file.name);
      try {
        if (file.size > MAX_FILE_MIB << 20) throw new Error(`it is larger than ${MAX_FILE_MIB} MiB`);
        await api.call("PUT", fileRoute(source, file.name), file);
      } catch (error) {
        const cause = (error as Error).message.replace(`${file.name}: `, "");
        failures.push(new Error(`“${file.name}” was not added: ${cause}`));
      }
    }
    return failures;
  });
  return (
    <>
      <label className="dropzone">
        {upload.isPending ? <LoaderCircle className="spin" /> : <Upload />}
        <b role="status">{upload.isPending ? `Reading ${current}…` : "Drop files here, or choose them"}</b>
        <small>
          PDF, Word, Markdown, HTML, CSV or text, up to {MAX_FILE_MIB} MiB. A file replaces one of the same name.
        </small>
        <input
          type="file"
          multiple
          aria-label={`Upload to ${source}`}
          disabled={upload.isPending}
          onChange={({ target }) => {
            upload.mutate([...(target.files ?? [])]);
            target.value = "";
          }}
        />
      </label>
      {upload.data?.map((failure, position) => (
        <ErrorNotice key={position} error={failure} />
      ))}
    </>
  );
}

function Files({
  source,
  files,
  canDelete,
}: {
  source: string;
  files: DocumentEntry[];
  canDelete: boolean;
}): ReactNode {
  const [filter, setFilter] = useState("");
  const found = files.filter((file) => file.path.toLowerCase().includes(filter.toLowerCase()));
  const detail = (file: DocumentEntry) =>
    file.skipped
      ? `Not read: ${file.skipped}`
      : counted(file.chunks, "passage") + (file.date ? ` · ${day(file.date)}` : "");
  return (
    <>
      {(files.length > SHOWN || filter) && (
        <Field label="Find by name" type="search" value={filter} onChange={({ target }) => setFilter(target.value)} />
      )}
      <ul className="rows">
        {found.slice(0, SHOWN).map((file) => (
          <Row key={file.path} text={file.path} detail={detail(file)}>
            {canDelete && (
              <Confirm
                label="Delete document"
                icon={Trash2}
                verb="Delete"
                change={(api) => api.call("DELETE", fileRoute(source, file.path))}
              >
                The assistant will no longer answer from “{file.path}”.
              </Confirm>
            )}
          </Row>
        ))}
      </ul>
      {found.length > SHOWN && <small>And {found.length - SHOWN} more.</small>}
    </>
  );
}
