import { Download, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { downloadPersonalData } from "../account/personalData";
import { path } from "../api/client";
import { useChange, usePages, useRead } from "../api/hooks";
import type { Account, Invitation } from "../api/types";
import { useSession } from "../session/context";
import { IconButton, MoreButton } from "../ui/Button";
import { Card, Row } from "../ui/Card";
import { Confirm } from "../ui/Dialog";
import { Choice, Field, Form, type Values } from "../ui/Form";
import { dateTime } from "../ui/format";
import { Empty, ErrorNotice, Loaded } from "../ui/Notice";
import { RoleOptions, ShownOnce } from "./grants";

export function Users(): ReactNode {
  return (
    <>
      <Invitations />
      <Accounts />
    </>
  );
}

function Invitations(): ReactNode {
  const open = useRead<{ invitations: Invitation[] }>("invitations");
  const invite = useChange((api, { email, role }: Values) =>
    api.call<Invitation & { link: string }>("POST", "invitations", { email, role: role || undefined }),
  );
  const withdraw = useChange(async (api, id: string) => {
    await api.call("DELETE", path`invitations/${id}`);
    if (id === invite.data?.id) invite.reset();
  });
  return (
    <Card
      title="Invitations"
      about="You get a link to send them. It resets an invited user's password. Someone who registered keeps their account only by accepting with its password."
    >
      <Form className="inline" submit="Invite" onSubmit={invite.mutateAsync}>
        <Field label="Email" name="email" type="email" />
        <Choice label="Role" name="role">
          <option value="">As now, or Member</option>
          <RoleOptions />
        </Choice>
      </Form>
      {invite.data && (
        <ShownOnce label={`Link for ${invite.data.email}`} secret={new URL(invite.data.link, location.href).href} />
      )}
      <ErrorNotice error={withdraw.error} />
      <Loaded query={open}>
        {({ invitations }) => (
          <ul className="rows">
            {invitations.map(({ id, email, role, expiresAt }) => (
              <Row key={id} text={email} detail={`${role} · open until ${dateTime(expiresAt)}`}>
                <button type="button" onClick={() => withdraw.mutate(id)}>
                  Withdraw
                </button>
              </Row>
            ))}
          </ul>
        )}
      </Loaded>
    </Card>
  );
}

function Accounts(): ReactNode {
  const accounts = usePages<Account>("users", (account) => account.id);
  return (
    <Card title="Users" about="Members chat. Owners also manage the assistant, and can read every conversation.">
      <Loaded query={accounts}>
        {(all) =>
          all.length === 0 ? (
            <Empty>Nobody has an account yet.</Empty>
          ) : (
            <ul className="rows">
              {all.map((account) => (
                <AccountRow key={account.id} {...account} />
              ))}
            </ul>
          )
        }
      </Loaded>
      <MoreButton pages={accounts} />
    </Card>
  );
}

function AccountRow({ id, user, email, source, invited, role, disabled, lockedUntil }: Account): ReactNode {
  const { me } = useSession();
  const change = useChange((api, change: object) => api.call("PATCH", path`users/${id}`, change));
  const save = useChange((api) => downloadPersonalData(api, user));
  if (user === me.user) return <Row text={email} detail={`${role} · you`} />;
  const isLocked = lockedUntil && new Date(lockedUntil) > new Date();
  const origin =
    source === "Oidc" ? "Signs in with their organisation" : invited ? "Invited" : "Registered, address not verified";
  const detail = [origin, disabled && "disabled", isLocked && `locked until ${dateTime(lockedUntil)}`];
  return (
    <Row text={email} detail={detail.filter(Boolean).join(" · ")}>
      <select
        aria-label={`Role of ${email}`}
        value={role}
        onChange={({ target }) => change.mutate({ role: target.value })}
      >
        <RoleOptions />
      </select>
      {isLocked && (
        <button type="button" onClick={() => change.mutate({ disabled })}>
          Unlock
        </button>
      )}
      <button type="button" onClick={() => change.mutate({ disabled: !disabled })}>
        {disabled ? "Enable" : "Disable"}
      </button>
      <IconButton icon={Download} label="Download their data" onClick={() => save.mutate()} />
      <Confirm label="Delete user" icon={Trash2} verb="Delete" change={(api) => api.call("DELETE", path`users/${id}`)}>
        The account of {email} will be deleted for good, with their conversations and memories.
      </Confirm>
      <ErrorNotice error={change.error ?? save.error} />
    </Row>
  );
}
