import { useMemo } from "react";
import { hasCode } from "../../src/api/client";
import { useAsking, type Live } from "../data/live";
import {
  approvalLink,
  refOf,
  type Approval,
  type Kind,
  type KubeObject,
  type Ref,
  type Verdict,
} from "../data/objects";

export interface Request extends Approval {
  holder: Ref;
  href: string;
}

export function requestsOf(object: KubeObject): Request[] {
  const holder = refOf(object);
  const approvals = object.status?.approvals ?? [];
  return approvals.map((approval) => ({ ...approval, holder, href: approvalLink(holder, approval.id) }));
}

/** A request for its requester is decided in their own thread. */
export const awaitsApprovers = ({ state, by }: Approval): boolean => state === "Pending" && by === "Approvers";

export interface Requests extends Live<Request[]> {
  waiting: number;
  /** How many are pending beyond those that a status has room for. */
  unlisted: number;
  /** The kinds that the user may not list. */
  hidden: Kind[];
}

/** The requests of every kind. A kind that the user may not list is named in `hidden`; if all are, that is an error. */
export function useRequests(): Requests {
  const agents = useAsking("Agent");
  const runs = useAsking("WorkflowRun");
  const tasks = useAsking("CodingTask");
  const routes = useAsking("ModelRoute");
  return useMemo(() => {
    const all = [agents, runs, tasks, routes];
    const kinds: Kind[] = ["Agent", "WorkflowRun", "CodingTask", "ModelRoute"];
    const allowed = all.filter((list) => !hasCode(list.error, "forbidden"));
    const objects = allowed.flatMap((list) => list.data ?? []);
    const requests = objects.flatMap(requestsOf);
    const isKnown = allowed.some((list) => list.data) && allowed.every((list) => list.data ?? list.error);
    const pending = objects.reduce((sum, object) => sum + (object.status?.pendingApprovals ?? 0), 0);
    return {
      data: isKnown ? requests : undefined,
      error: allowed.length > 0 ? (allowed.find((list) => list.error)?.error ?? null) : agents.error,
      refetch: async () => void (await Promise.all(all.map((list) => list.refetch()))),
      only: allowed.find((list) => list.only)?.only,
      waiting: requests.filter(awaitsApprovers).length,
      unlisted: Math.max(pending - requests.filter(({ state }) => state === "Pending").length, 0),
      hidden: kinds.filter((_, index) => hasCode(all[index]?.error, "forbidden")),
    };
  }, [agents, runs, tasks, routes]);
}

export interface Decision {
  user: string;
  verdict: Verdict;
  reason?: string;
  /** Absent until the operator has counted it. */
  at?: string;
}

/** While a request is pending, the reasons stand only where people wrote them. */
export function decisionsOn(object: KubeObject, { id, decidedBy = [] }: Approval): Decision[] {
  const written = Object.entries(object.status?.decisions?.[id] ?? {});
  const all = new Map<string, Decision>(written.map(([user, decision]) => [user, { ...decision, user }]));
  decidedBy.forEach((counted) => all.set(counted.user, { ...all.get(counted.user), ...counted }));
  return [...all.values()];
}
