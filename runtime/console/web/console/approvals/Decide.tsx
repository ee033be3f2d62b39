import { Check, Info, X } from "lucide-react";
import { useState, type ReactNode } from "react";
import { path } from "../../src/api/client";
import { useChange } from "../../src/api/hooks";
import { isReasonTooLong, MAX_REASON_BYTES } from "../../src/chat/Approvals";
import { ErrorNotice } from "../../src/ui/Notice";
import { conditionOf, objectRoute, type KubeObject, type Verdict } from "../data/objects";
import { useCan, useConsole } from "../data/session";
import { decisionsOn, type Request } from "./requests";

interface Props {
  object: KubeObject;
  request: Request;
  /** Whether the exact action is in sight. Nothing else can be approved. */
  isShown: boolean;
}

export function Decide({ object, request, isShown }: Props): ReactNode {
  const [{ user }, { holder, id, digest }] = [useConsole(), request];
  const [reason, setReason] = useState("");
  const mayApprove = useCan("approve", holder);
  const decide = useChange((api, verdict: Verdict) =>
    api.call("POST", objectRoute(holder) + path`/approvals/${id}`, { verdict, reason, digest }),
  );

  const blocked = conditionOf(object, "ApprovalsBlocked");
  const hasDecided = decide.isSuccess || decisionsOn(object, request).some((decision) => decision.user === user);
  const obstacle =
    (request.by === "Requester" && "Its requester decides this, in their own thread.") ||
    (blocked?.status === "True" && blocked.message) ||
    (hasDecided && "Your decision is on record.") ||
    (mayApprove === false &&
      `${user} may not decide this: that takes the verb approve on it, which the role bridle-approver grants.`);
  if (obstacle) {
    return (
      <p className="footnote" role="status">
        <Info /> {obstacle}
      </p>
    );
  }

  const isOwn = request.forbidSelfApproval && request.requestedBy === user;
  const isTooLong = isReasonTooLong(reason.trim());
  const isReady = !decide.isPending && !isTooLong;
  // The second half of a double click was not meant for a request that has just appeared.
  const press = (verdict: Verdict) => (event: { detail: number }) => event.detail < 2 && decide.mutate(verdict);
  return (
    <section className="decide" aria-label="Your decision">
      <ErrorNotice error={isTooLong ? new Error(`a reason has at most ${MAX_REASON_BYTES} bytes`) : decide.error} />
      <input
        aria-label="Reason"
        placeholder="Reason, for the audit log"
        autoComplete="off"
        value={reason}
        onChange={({ target }) => setReason(target.value)}
      />
      <button type="button" disabled={!isReady} onClick={press("Reject")}>
        <X /> Reject
      </button>
      <button type="button" className="primary" disabled={!isReady || !isShown || isOwn} onClick={press("Approve")}>
        <Check /> Approve
      </button>
      <small>
        You decide as <b>{user}</b>, and it is final. {isOwn && "Someone else has to approve your own request."}
      </small>
    </section>
  );
}
