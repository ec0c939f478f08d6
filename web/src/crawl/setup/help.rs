//! What the form says about each option.

use dragline_core::config::OptionSpec;

/// The engine's help, less what it says of the environment, which a page cannot read.
pub fn in_english(option: &OptionSpec) -> &'static str {
    option.help.split(" `env:").next().unwrap_or_default()
}

/// The help for an option's key, or the name of a group.
pub fn in_chinese(key: &str) -> Option<&'static str> {
    Some(match key {
        "Seeds" => "种子",
        "What to crawl" => "抓取范围",
        "Politeness and retries" => "礼貌与重试",
        "Requests" => "请求",
        "Bodies" => "正文",
        "Duplicates" => "去重",
        "Scraping" => "数据提取",
        "sitemap" => {
            "从站点地图或其索引读取种子。若给出网站根地址，则使用 robots.txt 列出的站点地图，否则用 /sitemap.xml。"
        }
        "max_misses" => "开放的 ID 区间连续落空这么多次后结束。",
        "scope" => "跟随哪些链接：种子所在目录之下、种子的主机、同一可注册域名，或任意位置。",
        "include" => "只跟随网址匹配其中某个正则表达式的链接。",
        "exclude" => "不跟随网址匹配此正则表达式的链接或重定向。",
        "depth" => "恰好抓取距种子 N 个链接以内的页面。",
        "max_pages" => "最多请求 N 个网址；重试、重定向、robots.txt 和站点地图不计在内。",
        "max_pages_per_host" => "每个主机最多请求 N 个网址。",
        "order" => "广度优先或深度优先。设有深度限制时，一层结束后才开始下一层。",
        "ignore_robots" => "忽略 robots.txt，以及 robots meta 标签和 X-Robots-Tag 中的 nofollow。",
        "allow_private" => "即使不是种子的主机，也抓取内网和回环地址。",
        "concurrency" => "同时进行的请求总数。",
        "per_host" => "同一主机上同时进行的请求数。",
        "delay" => "同一主机两次请求的最短间隔：100ms，回环地址为 0。Crawl-delay 更长时以它为准。",
        "max_wait" => "Crawl-delay 或 Retry-After 超过此值时搁置该主机。",
        "retries" => "遇到网络故障或状态码 408、429、500、502、503、504、522、524 时的重试次数。",
        "backoff" => "首次重试前的最长等待，此后每次翻倍。",
        "jitter" => "每次等待中随机的部分：没有、一半或全部。",
        "timeout" => "单次尝试的时限，包括读取正文。",
        "user_agent" => "User-Agent 请求头。其产品名决定适用 robots.txt 的哪一组规则。",
        "header" => "只发给种子所在源的请求头。",
        "cookie" => "只发给种子所在源的 Cookie。",
        "auth" => "只用于种子所在源的 HTTP Basic 登录。",
        "proxy" => "http、https、socks5 或 socks5h 代理。有多个时轮流使用。",
        "bind" => "发起连接所用的本机地址。",
        "insecure" => "接受任何 TLS 证书。",
        "referrer_policy" => "Referer 请求头透露多少信息。",
        "accept" => "下载这些类型（如 `application/pdf` 或 `*/*`），而不是 HTML 和 XHTML。",
        "max_body" => "解压后正文的大小上限。",
        "encoding" => "不论页面如何声明，都按此字符集读取。",
        "dedup" => "如何记住网址。布隆过滤器和位图更省内存，但会漏掉一些页面。",
        "capacity" => "布隆过滤器或位图按多少个网址设计。",
        "error_rate" => "布隆过滤器或位图装满时，把新网址误判为已知的概率。",
        "merge" => "只有跟踪参数或参数顺序不同、或 rel=canonical 相同、或内容相同的页面，算作同一个。",
        "field" => {
            "要提取的值：`css:SEL`、`css:SEL@attr`、`xpath:EXPR`、`re:REGEX` 或 `json:PATH`。`NAME[]=` 保留全部匹配。"
        }
        "each" => "每个匹配生成一行，字段相对于该匹配。",
        "follow" => "只跟随这些链接，而不是所有链接。",
        "also_follow" => "另外跟随这些网址，例如正则表达式在脚本中找到的。",
        "next" => "只跟随通往下一页的链接，不计入深度。",
        "next_param" => "带上此查询参数再次请求同一网址，直到其值为空或重复。",
        "detail" => "抓取每一行的详情页。",
        "detail_field" => "从详情页提取并合并到该行的值。",
        "login" => "抓取前提交此页面的表单，会话结束时再次提交。",
        "login_field" => "登录表单的一个值。",
        "login_check" => "只有登录后页面上才会出现的内容。",
        "links" => "把每个页面的链接及其文字写入记录。",
        "check" => "同时检测这些目标，但不跟随。隐含 --links。",
        "markdown" => "把每个页面的主要内容以 Markdown 写入记录。",
        "content" => "转换为 Markdown 的部分，默认是 main、`[role=main]` 或 body。",
        "strip" => "不写入 Markdown 的部分。",
        _ => return None,
    })
}

#[test]
fn every_option_of_the_form_has_chinese_help() {
    let options = dragline_core::config::OPTIONS.iter().filter(|option| option.key != "url");
    for option in options.filter(|option| super::options::is_offered(option)) {
        assert!(in_chinese(option.key).and(in_chinese(option.group)).is_some(), "{}", option.key);
    }
}
