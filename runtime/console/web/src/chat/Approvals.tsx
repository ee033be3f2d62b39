import { Clock, ShieldQuestionMark } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Answer, AwaitedApproval, Decision } from "../api/types";
import { Exactly } from "../ui/Exactly";
import { Field, Form, type Values } from "../ui/Form";
import { dateTime, visible } from "../ui/format";

export const MAX_REASON_BYTES = 256;
export const isReasonTooLong = (reason: string): boolean => new Blob([reason]).size > MAX_REASON_BYTES;

interface Props {
  reply: Answer;
  decide: (decision: Decision) => Promise<unknown>;
  cancel: () => void;
}

export function Approvals({ reply: { approvals = [] }, decide, cancel }: Props): ReactNode {
  const [isRejecting, setRejecting] = useState(false);
  const own = approvals.filter((approval) => approval.byRequester);
  const others = approvals.filter((approval) => !approval.byRequester);
  const digests = own.map((approval) => approval.digest);
  const reject = async ({ reason }: Values) => {
    if (isReasonTooLong(reason ?? "")) throw new Error(`the reason may have ${MAX_REASON_BYTES} bytes at most`);
    await decide({ verdict: "Reject", digests, reason });
  };
  return (
    <>
      {own.length > 0 && (
        <section className="approval" aria-label="Your approval is needed">
          <h2>
            <ShieldQuestionMark /> Your approval is needed
          </h2>
          {own.map((approval, position) => (
            <Request key={position} {...approval} />
          ))}
          {isRejecting ? (
            <Form className="inline" submit="Reject" onSubmit={reject}>
              <Field label="Reason (optional)" name="reason" required={false} maxLength={MAX_REASON_BYTES} autoFocus />
              <button type="button" onClick={() => setRejecting(false)}>
                Back
              </button>
            </Form>
          ) : (
            <div className="actions">
              <button type="button" className="primary" onClick={() => void decide({ verdict: "Approve", digests })}>
                {own.length > 1 ? `Approve all ${own.length}` : "Approve"}
              </button>
              <button type="button" onClick={() => setRejecting(true)}>
                Reject…
              </button>
            </div>
          )}
        </section>
      )}
      {(others.length > 0 || own.length === 0) && (
        <section className="approval" aria-label="Waiting for an approver">
          <h2>
            <Clock /> Waiting for an approver
          </h2>
          {others.map((approval, position) => (
            <Request key={position} {...approval} />
          ))}
          <p className="muted">You can leave this page. The reply will be here once they have decided.</p>
          <div className="actions">
            <button type="button" onClick={cancel}>
              Cancel request
            </button>
          </div>
        </section>
      )}
    </>
  );
}

function Request({ summary, action, expiresAt }: AwaitedApproval): ReactNode {
  return (
    <div className="request">
      <p>{visible(summary)}</p>
      {action != null && (
        <div className="action" role="group" aria-label="Exactly what would happen">
          <Exactly value={action} />
        </div>
      )}
      <small>Nothing happens without approval. The request expires on {dateTime(expiresAt)}.</small>
    </div>
  );
}
