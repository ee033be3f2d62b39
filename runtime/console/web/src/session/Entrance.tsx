import { useEffect, useState, type ReactNode } from "react";
import { Api, hasCode } from "../api/client";
import type { Branding, Role, Session } from "../api/types";
import { Field, Form, NewPassword, type Values } from "../ui/Form";
import { ErrorNotice, Loading } from "../ui/Notice";
import { sessionOf, visit, type Arrival } from "./arrival";
import { Logo } from "./branding";
import { signInWithProvider } from "./oidc";

interface Props {
  branding: Branding;
  enter: (session?: Session) => void;
}

export function Entrance({ arrival, ...props }: Props & { arrival: Arrival }): ReactNode {
  return (
    <main className="entrance">
      <div className="card">
        <Logo branding={props.branding} />
        <h1>{props.branding.title}</h1>
        <ErrorNotice error={arrival.error} />
        {arrival.invitation ? <Invitation token={arrival.invitation} {...props} /> : <SignIn {...props} />}
      </div>
    </main>
  );
}

const WAYS = { password: "Sign in with a password", register: "Create an account", key: "Use a key or token" };
type Way = keyof typeof WAYS;

function SignIn({ branding, enter }: Props): ReactNode {
  const [way, setWay] = useState<Way>("password");
  const post = (route: string) => (values: Values) =>
    new Api(branding.api).call<Session>("POST", route, values).then(enter);
  const enterWithKey = async ({ token = "" }: Values) => {
    const unknown = new Error("that key or token isn't valid here");
    if (!/^[!-~]+$/.test(token.trim())) throw unknown;
    try {
      enter(await sessionOf(branding, token.trim()));
    } catch (error) {
      throw hasCode(error, "unauthenticated") ? unknown : error;
    }
  };
  const email = <Field label="Email" name="email" type="email" autoComplete="username" />;
  const others = (Object.keys(WAYS) as Way[]).filter(
    (it) => it !== way && (it !== "register" || branding.registration),
  );
  return (
    <>
      {branding.oidc && (
        <>
          <Form
            submit="Sign in with your organisation"
            onSubmit={() => signInWithProvider(branding).then((session) => session && enter(session))}
          />
          <p className="divider">or</p>
        </>
      )}
      {way === "password" && (
        <Form submit="Sign in" isSecondary={branding.oidc} onSubmit={post("auth/sign-in")}>
          {email}
          <Field
            label="Password"
            name="password"
            type="password"
            autoComplete="current-password"
            hint="Forgot it? Ask whoever invited you for a new link."
          />
        </Form>
      )}
      {way === "register" && (
        <Form submit="Create account" onSubmit={post("auth/register")}>
          {email}
          <NewPassword label="Password" name="password" />
        </Form>
      )}
      {way === "key" && (
        <Form submit="Sign in" onSubmit={enterWithKey}>
          <Field label="Key or token" name="token" type="password" />
        </Form>
      )}
      {branding.access === "Public" && (
        <Form submit="Continue as a visitor" isSecondary onSubmit={() => visit(branding).then(enter)} />
      )}
      <footer>
        {others.map((other) => (
          <button key={other} type="button" className="link" onClick={() => setWay(other)}>
            {WAYS[other]}
          </button>
        ))}
      </footer>
    </>
  );
}

interface Invited {
  email: string;
  role: Role;
}

function Invitation({ token, branding, enter }: Props & { token: string }): ReactNode {
  const [invited, setInvited] = useState<Invited>();
  const [error, setError] = useState<unknown>();
  useEffect(() => {
    new Api(branding.api).call<Invited>("POST", "auth/invitation", { token }).then(setInvited, setError);
  }, [branding, token]);
  if (error) {
    const spent = new Error("this invitation has been used, withdrawn or has expired. Sign in, or ask for a new one");
    return (
      <>
        <ErrorNotice error={hasCode(error, "not_found") ? spent : error} />
        <a href="./">Go to sign-in</a>
      </>
    );
  }
  if (!invited) return <Loading />;
  const accept = async ({ password }: Values) => {
    const session = await new Api(branding.api).call<Session>("POST", "auth/accept", { token, password });
    history.replaceState(null, "", location.pathname);
    enter(session);
  };
  return (
    <Form submit="Accept invitation" onSubmit={accept}>
      <p className="muted">You are invited as {invited.role === "Owner" ? "an owner" : "a member"}.</p>
      <Field label="Email" value={invited.email} readOnly autoComplete="username" />
      <NewPassword label="Choose a password" name="password" />
      <p className="muted">If you registered with this address, enter that password to keep your conversations.</p>
    </Form>
  );
}
