//! The members' area: a login form with a hidden token, and sessions that end.

use std::collections::BTreeMap;

use http::Method;

use super::layout::page;
use super::{cookie, number_after, parameter};
use crate::sim::{Answer, Visit};

const REQUESTS_PER_SESSION: u32 = 8;
const MAX_SESSIONS: usize = 1000;
const MONTHS: usize = 12;

#[derive(Debug, Default)]
pub struct Members {
    issued: u64,
    /// The requests that each session has left.
    sessions: BTreeMap<u64, u32>,
}

impl Members {
    pub fn answer(&mut self, visit: &Visit) -> Option<Answer> {
        let session = cookie(visit, "session").and_then(|id| id.parse().ok()).unwrap_or_default();
        match visit.url.path() {
            "/login" if visit.method == Method::POST => Some(self.log_in(visit)),
            "/login" => Some(self.form("")),
            "/logout" => {
                self.sessions.remove(&session);
                Some(Answer::redirect(303, "/").header("set-cookie", "session=; Path=/; Max-Age=0"))
            }
            path if path.starts_with("/members/") => match self.sessions.get_mut(&session) {
                Some(left @ 1..) => {
                    *left -= 1;
                    member_page(visit)
                }
                _ => Some(Answer::redirect(302, "/login")),
            },
            _ => None,
        }
    }

    fn issue(&mut self) -> u64 {
        self.issued += 1;
        self.issued
    }

    fn form(&mut self, complaint: &str) -> Answer {
        let token = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&self.issue().to_le_bytes()));
        let main = format!(
            r#"<h1>Log in 登录</h1>
<p class="error">{complaint}</p>
<form method="post" action="/login"><input type="hidden" name="token" value="{token}">
<label>User 用户名 <input name="user"></label>
<label>Password 密码 <input type="password" name="password"></label>
<button>Log in 登录</button></form>
<p>Both are <code>demo</code>. 用户名和密码都是 <code>demo</code>。</p>"#
        );
        page("Log in 登录", &main).header("set-cookie", &format!("token={token}; Path=/login; HttpOnly"))
    }

    fn log_in(&mut self, visit: &Visit) -> Answer {
        let field = |name| parameter(&visit.body, name);
        if field("token").is_none_or(|token| Some(&*token) != cookie(visit, "token")) {
            return Answer { status: 403, ..self.form("The form has expired. 表单已过期。") };
        }
        if ["user", "password"].into_iter().any(|name| field(name).as_deref() != Some("demo")) {
            return self.form("Wrong user or password. 用户名或密码错误。");
        }
        if self.sessions.len() >= MAX_SESSIONS {
            self.sessions.pop_first();
        }
        let session = self.issue();
        self.sessions.insert(session, REQUESTS_PER_SESSION);
        Answer::redirect(303, "/members/")
            .header("set-cookie", &format!("session={session}; Path=/; HttpOnly"))
    }
}

fn member_page(visit: &Visit) -> Option<Answer> {
    let (title, content) = if visit.url.path() == "/members/" {
        let link =
            |month| format!("<li><a href=\"/members/harvest/{month}\">Month {month} · {month} 月</a></li>\n");
        (
            "Harvest book 采茶簿".to_owned(),
            format!("<ul>\n{}</ul>", (1..=MONTHS).map(link).collect::<String>()),
        )
    } else {
        let month = number_after(visit, "/members/harvest/").filter(|month| (1..=MONTHS).contains(month))?;
        let kilos = [0, 0, 40, 310, 260, 120, 90, 80, 150, 70, 0, 0][month - 1];
        (format!("Harvest of month {month}"), format!(r#"<p>We picked <b class="kilos">{kilos}</b> kg.</p>"#))
    };
    let account = r#"<p class="account">Logged in as demo. <a href="/logout">Log out</a></p>"#;
    Some(page(&title, &format!("{account}\n<h1>{title}</h1>\n{content}")))
}
