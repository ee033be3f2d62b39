/** Objects that stay up to date. */
import { useMemo, useSyncExternalStore } from "react";
import { ApiError, path } from "../../src/api/client";
import { Feed } from "./feed";
import { BASE, PLURALS, type Kind, type KubeObject, type Ref } from "./objects";
import { useConsole } from "./session";

/** As the server's limit. */
const MAX_NAMESPACES = 100;

/** What `Loaded` takes. */
export interface Live<T> {
  data: T | undefined;
  error: Error | null;
  refetch: () => Promise<void>;
  /** The namespaces that are covered, when the user may not see them all. */
  only?: string[];
}

function useFeed<T>(route: string): Live<T[]> {
  const feed = Feed.of(route, useConsole().token);
  const snapshot = useSyncExternalStore(feed.subscribe, feed.read);
  return useMemo(() => {
    const { items, error, only } = snapshot;
    return { data: items as T[] | undefined, error, only, refetch: () => Promise.resolve(feed.connect()) };
  }, [feed, snapshot]);
}

function useListRoute(kind: Kind, namespace?: string): string {
  const { chosen, namespaces } = useConsole();
  const scope = kind === "ModelRoute" ? "" : (namespace ?? chosen);
  const fallback = scope || kind === "ModelRoute" ? "" : namespaces.slice(0, MAX_NAMESPACES).join(",");
  return path`watch/${PLURALS[kind]}?namespace=${scope}&fallback=${fallback}`;
}

/** Without `namespace`, those of the picker's. Rows lack the bulky fields, which `useObject` has. */
export function useObjects<T extends KubeObject = KubeObject>(kind: Kind, namespace?: string): Live<T[]> {
  return useFeed(useListRoute(kind, namespace));
}

/** The kind that a view lists in full. */
const LISTED_AT: Partial<Record<string, Kind>> = {
  "/agents": "Agent",
  "/reliability": "Agent",
  "/workflows": "WorkflowRun",
  "/workflows/runs": "WorkflowRun",
  "/tasks": "CodingTask",
  "/models": "ModelRoute",
};

/** Decided once, as a change of feed would blank the count of approvals until the new one has loaded. */
const LISTED_FIRST = LISTED_AT[location.pathname.slice(BASE.length).replace(/\/$/, "")];

/** Only the objects that have requests for approval. Those of the first view's kind come from that view's feed. */
export function useAsking(kind: Kind): Live<KubeObject[]> {
  const list = useFeed<KubeObject>(useListRoute(kind) + (kind === LISTED_FIRST ? "" : "&asking=true"));
  return useMemo(() => ({ ...list, data: list.data?.filter(({ status }) => status?.approvals?.length) }), [list]);
}

export function useObject<T extends KubeObject = KubeObject>({ kind, namespace = "", name }: Ref): Live<T> {
  const list = useFeed<T>(path`watch/${PLURALS[kind]}?namespace=${namespace}&name=${name}`);
  return useMemo(() => {
    const place = namespace && ` in namespace ${namespace}`;
    const missing = list.data?.length === 0 ? new ApiError("not_found", `there is no ${kind} ${name}${place}`) : null;
    return { ...list, data: list.data?.[0], error: list.error ?? missing };
  }, [list, kind, namespace, name]);
}
