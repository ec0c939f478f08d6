//! Logging in with the user's own account, noticing when the session ends, and not ending it ourselves.

use hashbrown::HashSet;

use super::Crawler;
use crate::address::{WebUrl, target_of};
use crate::event::EventKind;
use crate::exchange::{Content, Findings, Reply};
use crate::extract::Form;
use crate::page::Anchor;
use crate::plan::{Login, Plan};
use crate::record::{Fault, Reason};
use crate::request::Request;
use crate::task::{Purpose, Role, Task};

/// A short session may end again before a task has its turn, so one renewal is too few.
const MAX_RENEWALS: u8 = 3;
const LOGOUT_WORDS: [&str; 10] = [
    "logout", "log-out", "log_out", "logoff", "log-off", "signout", "sign-out", "sign_out", "signoff",
    "loginout",
];
const LOGOUT_LABELS: [&str; 14] = [
    "logout",
    "logoff",
    "signout",
    "退出",
    "退出登录",
    "退出登陆",
    "安全退出",
    "退出系统",
    "注销",
    "注销登录",
    "登出",
    "註銷",
    "退出登錄",
    "ログアウト",
];

pub(super) struct Session {
    state: State,
    /// How many logins have worked.
    generation: u32,
    /// The login page as given and as reached. A redirect to either means that the session has ended.
    login_pages: Vec<WebUrl>,
    marker: Marker,
    /// Links whose text says that they log out, where there is a session to lose.
    logout_links: Option<HashSet<Box<str>>>,
}

enum State {
    Usable,
    LoggingIn,
    Lost(Fault),
}

/// Whether ordinary pages show what `login_check` looks for, so that its absence is a sign.
#[derive(Clone, Copy, PartialEq)]
enum Marker {
    Untested,
    Everywhere,
    Patchy,
}

impl Session {
    pub fn new(plan: &Plan) -> Self {
        Self {
            state: State::Usable,
            generation: 0,
            login_pages: plan.login.iter().map(|login| login.url.clone()).collect(),
            marker: Marker::Untested,
            logout_links: plan.has_session().then(HashSet::new),
        }
    }

    pub fn is_logging_in(&self) -> bool {
        matches!(self.state, State::LoggingIn)
    }

    pub fn generation(&self) -> u32 {
        self.generation
    }

    pub fn check_not_lost(&self) -> Result<(), Fault> {
        if let State::Lost(fault) = &self.state { Err(fault.clone()) } else { Ok(()) }
    }

    /// The user named this host, as they did the seeds'.
    pub fn is_login_host(&self, host: &str) -> bool {
        self.login_pages.first().is_some_and(|url| url.host() == host)
    }

    pub fn learn_logout_links(&mut self, anchors: &[Anchor]) {
        let Some(links) = &mut self.logout_links else { return };
        for anchor in anchors.iter().filter(|anchor| anchor.text.len() <= 24) {
            let label: String = anchor.text.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect();
            // With a fragment, it is a script's button on some ordinary page.
            if LOGOUT_LABELS.contains(&&*label) && !anchor.url.contains('#') {
                links.insert(anchor.url.as_str().into());
            }
        }
    }

    pub fn is_logout(&self, url: &str) -> bool {
        self.logout_links.as_ref().is_some_and(|links| links.contains(url) || names_logout(target_of(url)))
    }

    fn is_login_page(&self, url: &WebUrl) -> bool {
        // A login page's own query tells it apart from other pages, as in `member.php?mod=logging`.
        let has_query =
            |page: &WebUrl| url.target().starts_with(page.target()) || page.path() == page.target();
        self.login_pages
            .iter()
            .any(|page| page.host() == url.host() && page.path() == url.path() && has_query(page))
    }
}

/// Whether a path or query holds a logout word as a word: `doLogout.php` does, and `/blog-outline` does not.
fn names_logout(target: &str) -> bool {
    let (bytes, lower) = (target.as_bytes(), target.to_ascii_lowercase());
    LOGOUT_WORDS.iter().flat_map(|word| lower.match_indices(word)).any(|(start, word)| {
        let begins = bytes[start].is_ascii_uppercase() || !bytes[start - 1].is_ascii_alphabetic();
        begins && !bytes.get(start + word.len()).is_some_and(u8::is_ascii_lowercase)
    })
}

fn findings_of(reply: &Reply) -> Option<&Findings> {
    if let Content::Page(findings) = &reply.content { Some(findings) } else { None }
}

/// Whether a page asks for the very login that the user gave.
fn asks_for(login: &Login, findings: &Findings) -> bool {
    let has = |form: &Form, name: &String| form.fields.iter().any(|(other, _)| other == name);
    let is_ours = |form: &&Form| {
        form.has_password
            && login.fields.iter().filter(|(name, _)| has(form, name)).count() >= login.fields.len().min(2)
    };
    findings.login_form.as_ref().filter(is_ours).is_some() && findings.shows_login_check != Some(true)
}

/// The request that a browser would send for this form, filled in with the user's values.
fn submission(login: &Login, mut form: Form, page: &WebUrl) -> Task {
    for (name, value) in &login.fields {
        match form.fields.iter_mut().find(|(other, _)| other == name) {
            Some(field) => field.1 = value.clone(),
            None => form.fields.push((name.clone(), value.clone())),
        }
    }
    let request = match form.post {
        true => Request::from(form.action).method("POST").header("origin", page.origin()),
        false => WebUrl::from_normal(&format!("{}{}", form.action.origin(), form.action.path())).into(),
    };
    let Request { url, mut settings } = request.form_in(form.encoding, form.fields);
    settings.home = Some(url.origin().to_owned());
    Task { parent: Some(page.clone()), ..Task::new(url, Role::LoginSubmit) }.with_settings(settings)
}

impl Crawler {
    /// Begins a login, if the job has one. Other requests wait until it ends.
    pub(super) fn log_in(&mut self) {
        if let Some(login) = self.plan.login.as_ref().filter(|_| !self.plan.config.offline) {
            self.session.state = State::LoggingIn;
            self.queue_errand(Task::new(login.url.clone(), Role::LoginForm));
        }
    }

    pub(super) fn end_login_step(&mut self, task: Task, result: Result<(), Fault>, reply: Option<Reply>) {
        let plan = self.plan.clone();
        let Some(login) = &plan.login else { return };
        let blank = Findings::default();
        let findings = reply.as_ref().and_then(findings_of).unwrap_or(&blank);
        let verdict = match (result, task.role, findings.shows_login_check) {
            (Err(fault), ..) => Err(fault.message),
            (_, Role::LoginForm, is_in) => match findings.login_form.clone() {
                Some(form) if form.has_password || is_in != Some(true) => {
                    let page = task.current_url();
                    // A login page that sends a user who is still logged in elsewhere must not make that the login page.
                    if form.has_password && self.session.generation == 0 {
                        self.session.login_pages.push(WebUrl::from_normal(&format!(
                            "{}{}",
                            page.origin(),
                            page.path()
                        )));
                        self.session
                            .login_pages
                            .retain(|known| *known == login.url || known.path() != login.url.path());
                    }
                    return self.queue_errand(submission(login, form, page));
                }
                _ if is_in == Some(true) || self.session.generation > 0 => Ok(()),
                _ => Err(format!("{} has no login form; one that a script builds cannot be used", login.url)),
            },
            (_, _, Some(true)) => Ok(()),
            _ if login.check.is_some() => {
                Err("the page after it does not show what --login-check looks for".to_owned())
            }
            _ if asks_for(login, findings) => Err("the site shows the login form again".to_owned()),
            _ => Ok(()),
        };
        let renewal = self.session.generation > 0;
        match verdict {
            Ok(()) => {
                self.session.generation += 1;
                self.session.state = State::Usable;
                self.tell(|| EventKind::LoggedIn { renewal });
            }
            Err(cause) if renewal => {
                let message = format!("the session ended, and logging in again failed: {cause}");
                self.session.state = State::Lost(Fault::new(Reason::SessionLost, &message));
                self.warn(message);
            }
            Err(cause) => self.failure = Some(format!("the login failed: {cause}")),
        }
    }

    /// Whether a page was answered as if nobody were logged in.
    pub(super) fn has_met_ended_session(
        &mut self,
        task: &Task,
        reply: &Reply,
        redirect: Option<&WebUrl>,
    ) -> bool {
        let Some(login) = self.plan.login.as_ref().filter(|_| !self.plan.config.offline) else {
            return false;
        };
        let (session, url) = (&mut self.session, task.current_url());
        let is_member_page = matches!(task.role.purpose(), Purpose::Page | Purpose::Detail);
        if !is_member_page || task.settings().cookie_jar.is_some() || session.is_login_page(url) {
            return false;
        }
        let findings = findings_of(reply);
        let is_refused = reply.response().is_some_and(|response| response.status == 401);
        if is_refused
            || redirect.is_some_and(|to| session.is_login_page(to))
            || findings.is_some_and(|it| asks_for(login, it))
        {
            return true;
        }
        let is_second_time = task.progress.as_ref().is_some_and(|progress| progress.ended_sessions > 0);
        session.marker = match (session.marker, findings.and_then(|findings| findings.shows_login_check)) {
            (Marker::Everywhere, Some(false)) if !is_second_time => return true,
            (_, Some(false)) => Marker::Patchy,
            (Marker::Untested, Some(true)) => Marker::Everywhere,
            (marker, _) => marker,
        };
        false
    }

    /// Logs in again and repeats the task. `generation` is the login that it was sent under.
    pub(super) fn renew_session(&mut self, mut task: Task, generation: u32, reply: Reply) {
        if task.progress().ended_sessions >= MAX_RENEWALS {
            let fault = Fault::new(Reason::SessionLost, "it still asks for a login after each new one");
            return self.end(task, Err(fault), Some(reply));
        }
        let progress = task.progress();
        progress.ended_sessions += 1;
        progress.as_get = false;
        progress.hops.clear();
        self.frontier.push(task, self.now);
        if generation == self.session.generation && matches!(self.session.state, State::Usable) {
            self.log_in();
        }
    }
}
