//! Getting a token, and giving it up. What needs no credential says nothing of whether the Agent exists.

use axum::{
    Json,
    body::Body,
    http::{HeaderMap, StatusCode, Uri},
};
use bridle_protocol::identity::{
    Acceptance, InvitationToken, Invited, Me, OidcFinish, OidcStart, OidcStarted, PasswordChange, Role, Session, SignIn,
};

use super::{
    Api, ApiError, OPEN, Route,
    caller::{Caller, Entrance, permitted},
    front::authority,
    input,
    page::page_path,
};

type Reply<T> = Result<Json<T>, ApiError>;

pub(super) fn routes() -> Vec<Route<Api>> {
    vec![
        Route::post("auth/sign-in", sign_in, OPEN, "Sign in with a password").body::<SignIn>().reply::<Session>(),
        Route::post("auth/register", register, OPEN, "Make an account, where registration is on")
            .body::<SignIn>()
            .reply::<Session>(),
        Route::post("auth/visit", visit, OPEN, "Become a visitor of a public Agent").reply::<Session>(),
        Route::post("auth/invitation", invited, OPEN, "See whom an invitation is for")
            .body::<InvitationToken>()
            .reply::<Invited>(),
        Route::post("auth/accept", accept, OPEN, "Accept an invitation").body::<Acceptance>().reply::<Session>(),
        Route::post("auth/oidc/start", start_oidc, OPEN, "Start to sign in with the provider")
            .body::<OidcStart>()
            .reply::<OidcStarted>(),
        Route::post("auth/oidc/finish", finish_oidc, OPEN, "Finish signing in with the provider")
            .body::<OidcFinish>()
            .reply::<Session>(),
        Route::post("auth/password", change_password, "invoke", "Change one's password, which ends other sign-ins")
            .body::<PasswordChange>()
            .reply::<Session>(),
        Route::post("auth/sign-out", sign_out, "invoke", "End this sign-in").status(204),
        Route::get("me", me, "invoke", "Who the caller is").reply::<Me>(),
    ]
}

async fn sign_in(entrance: Entrance, body: Body) -> Reply<Session> {
    Ok(Json(entrance.realm().sign_in(&input::json(body).await?).await?))
}

async fn register(entrance: Entrance, body: Body) -> Reply<Session> {
    Ok(Json(entrance.realm().register(&input::json(body).await?).await?))
}

async fn visit(entrance: Entrance) -> Reply<Session> {
    Ok(Json(entrance.realm().admit_visitor().await?))
}

async fn invited(entrance: Entrance, body: Body) -> Reply<Invited> {
    let InvitationToken { token } = input::json(body).await?;
    Ok(Json(entrance.realm().invited(&token).await?))
}

async fn accept(entrance: Entrance, body: Body) -> Reply<Session> {
    Ok(Json(entrance.realm().accept(&input::json(body).await?).await?))
}

async fn start_oidc(entrance: Entrance, uri: Uri, headers: HeaderMap, body: Body) -> Reply<OidcStarted> {
    let OidcStart { redirect_uri } = input::json(body).await?;
    check_redirect(&entrance, authority(&uri, &headers), &redirect_uri)?;
    Ok(Json(entrance.realm().start_oidc(&redirect_uri).await?))
}

async fn finish_oidc(entrance: Entrance, uri: Uri, headers: HeaderMap, body: Body) -> Reply<Session> {
    let finish: OidcFinish = input::json(body).await?;
    check_redirect(&entrance, authority(&uri, &headers), &finish.redirect_uri)?;
    Ok(Json(entrance.realm().finish_oidc(&finish).await?))
}

/// Behind a proxy, only the page knows its scheme.
fn check_redirect(entrance: &Entrance, authority: &str, redirect_uri: &str) -> Result<(), ApiError> {
    let page = format!("{authority}{}", page_path(&entrance.site, &entrance.agent_name));
    match redirect_uri.split_once("://") {
        Some(("http" | "https", rest)) if rest == page => Ok(()),
        _ => Err(ApiError::Invalid(format!("redirectUri must be the page's own address, https://{page}"))),
    }
}

async fn change_password(caller: Caller, body: Body) -> Reply<Session> {
    let (_, user) = caller.authorize("invoke").await?;
    Ok(Json(caller.entrance.realm().change_password(&user, &input::json(body).await?).await?))
}

async fn sign_out(caller: Caller) -> Result<StatusCode, ApiError> {
    caller.authorize("invoke").await?;
    caller.entrance.realm().sign_out(&caller.token).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn me(caller: Caller) -> Reply<Me> {
    let (agent, user) = caller.authorize("invoke").await?;
    let mut verbs = Vec::new();
    for verb in Role::Owner.verbs() {
        verbs.extend(permitted(caller.authorize(verb).await)?.map(|_| (*verb).to_owned()));
    }
    let label = caller.entrance.api.host.0.store.label(&agent.id, &user.name).await?;
    Ok(Json(Me { source: user.source(), user: user.name, label, verbs }))
}
