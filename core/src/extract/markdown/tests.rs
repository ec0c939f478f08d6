use super::Markdown;
use crate::extract::Selector;
use crate::extract::tests::{on_small_stack, with_page};

fn convert(page: &str) -> String {
    with_page(page, |page| page.markdown(&Markdown::default()).unwrap())
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (page, expected) in cases {
        assert_eq!(convert(page), *expected, "{page}");
    }
}

#[test]
fn only_the_main_content_is_kept() {
    check(&[
        ("<p>out<main>in<nav>menu</nav><aside>note</aside><script>x</script></main>", "in\n\nnote"),
        ("<main hidden>no</main><p>out<div role=main>in</div>", "in"),
        (
            "<header>site</header><aside>ad</aside><article><header>by me</header>text</article>\
             <div class=navfooter>next</div><footer>c</footer>",
            "by me\n\ntext",
        ),
        ("<title>Tea - Shop</title><header><a href=/>Shop</a><h1>Tea</h1></header>text", "# Tea\n\ntext"),
        ("<title>Tea - Shop</title><header><h1>Shop</h1></header>text", "text"),
        (
            "<h2>Use<a class=x href=#use>¶</a></h2><h3><a href=#a>Self</a></h3><button>Copy</button>",
            "## Use\n\n### Self",
        ),
    ]);
}

#[test]
fn selectors_choose_and_strip() {
    let page =
        "<main>main</main><div class=c>a<i class=ad>x</i><div class=c>b</div></div><div class=c>c</div>";
    let with = |content: &str| {
        let settings =
            Markdown::new(Some(&content.parse().unwrap()), &["xpath://i".parse().unwrap()]).unwrap();
        with_page(page, |page| page.markdown(&settings).unwrap())
    };
    assert_eq!(with("css:.c"), "a\n\nb\n\nc");
    assert_eq!(with("css:.absent"), "main");
    for selector in ["re:a", "json:$", "css:a@href", "css:a |url", "xpath://a/@href", "xpath:count(//a)"] {
        assert!(Markdown::new(None, &[selector.parse::<Selector>().unwrap()]).is_err(), "{selector}");
    }
}

#[test]
fn code_stays_verbatim() {
    check(&[
        (
            "<div class=highlight-python3><div><pre><span>if</span> a_b &lt; 1:\n\n\n\tx *= <a href=y>2</a>  \n</pre></div></div>",
            "```python\nif a_b < 1:\n\n\n\tx *= 2  \n```",
        ),
        ("<pre><code class='language-c++'>  a\n```\nb</code></pre>", "````c++\n  a\n```\nb\n````"),
        ("<pre><div>a</div><div>  b<br></div><div><br></div><div>c</div></pre>", "```\na\n  b\n\nc\n```"),
        ("<ol start=3><li>Run<pre>a\n  b</pre></ol>", "3. Run\n\n   ```\n   a\n     b\n   ```"),
        ("<table><tr><td class=linenos><pre>1</pre><td><pre> x</pre></table>", "```\n x\n```"),
        ("<p>Use<code> a`b </code>or <kbd>*</kbd>", "Use ``a`b`` or `*`"),
    ]);
}

#[test]
fn tables_are_valid_grids() {
    check(&[
        (
            "<table><tr><th>a|b<th>c<tr><th><code>x|y</code><td>1</table>",
            "| a\\|b | c |\n| - | - |\n| `x\\|y` | 1 |",
        ),
        ("<table><caption>T</caption><tr><td>1<td>2</table>", "**T**\n\n|   |   |\n| - | - |\n| 1 | 2 |"),
        (
            "<table><tr><th colspan=2>a<th>b<tr><td rowspan=2>1<td>2<td>3<tr><td>4<td>5<tr><td colspan=100>6</table>",
            "| a |   | b |\n| - | - | - |\n| 1 | 2 | 3 |\n|   | 4 | 5 |\n| 6 |   |   |",
        ),
        (
            "<table><tr><th>a<th>b<tr><td><p>1</p><ul><li><p>x<li>y</ul><td><pre>f(\n  1)</pre></table>",
            "| a | b |\n| - | - |\n| 1<br>• x<br>• y | `f(`<br>`  1)` |",
        ),
        ("<table><tr><td><h1>Title</h1><td><p>text</table>", "# Title\n\ntext"),
    ]);
}

#[test]
fn links_and_images_are_absolute() {
    check(&[
        ("<a href='../a(1)#b'>x</a> <a href='javascript:f()'>y</a>", "[x](https://shop.test/a\\(1\\)#b) y"),
        ("<img src='data:,' data-src=i.png alt='a [b]'>", "![a \\[b\\]](https://shop.test/tea/i.png)"),
        ("<code><a href=/f>f()</a></code><a href=/empty></a>", "[`f()`](https://shop.test/f)"),
        ("<a href=/p><h3>Tea</h3><p>hot</p></a>after", "[Tea hot](https://shop.test/p)\n\nafter"),
    ]);
}

#[test]
fn lists_and_inline_styles_keep_their_meaning() {
    check(&[
        (
            "<dl><dt>Term<dd><p>One<p>Two<dt class=sig><em>def</em> f(*a)<dd>Doc</dl>",
            "**Term**\n\nOne\n\nTwo\n\n**`def f(*a)`**\n\nDoc",
        ),
        ("<ul> <li><p>a</p><ul><li>b</ul> <li></li><li>c</li><ul><li>d</ul></ul>", "- a\n  - b\n- c\n  - d"),
        ("a<b> b <b>c</b> </b>d<i></i> 2<sup>10</sup> <del>9</del>", "a **b c** d 2<sup>10</sup> ~~9~~"),
        ("<blockquote>a<br>b<br><br>c</blockquote>", "> a  \n> b\n> \n> c"),
        ("<p>1. <span>*x*</span> &lt;script&gt;", "1\\. \\*x\\* \\<script>"),
    ]);
}

#[test]
fn styles_that_commonmark_would_miss_stay_html() {
    check(&[
        ("<b>注意：</b>这是<b>重点</b>内容", "<strong>注意：</strong>这是**重点**内容"),
        ("the <i><code>key</code></i>s, <b>Note:</b> x", "the <em>`key`</em>s, **Note:** x"),
    ]);
}

#[test]
fn a_button_counts_only_as_a_whole_heading() {
    check(&[("<h1>Vec<button>Copy</button></h1><h2> <button>Why?</button></h2>", "# Vec\n\n## Why?")]);
}

#[test]
fn the_deepest_page_converts_on_a_small_stack() {
    for (open, levels) in [
        ("<div>", 1),
        ("<span>", 1),
        ("<blockquote>", 1),
        ("<sup>", 1),
        ("<b>", 1),
        ("<code>", 1),
        ("<pre>", 1),
        ("<ul><li>", 2),
        ("<dl><dt>", 2),
        ("<h2><div>", 2),
        ("<table><tr><th>a<th>", 4),
        ("<summary>", 1),
    ] {
        let markdown = on_small_stack(move || convert(&(open.repeat(508 / levels) + "deep")));
        assert!(markdown.contains("deep"), "{open}");
    }
}

#[test]
fn no_word_is_lost_or_moved() {
    #[rustfmt::skip]
    const TAGS: [&str; 22] = [
        "p", "div", "b", "i", "a href=/", "code", "pre", "ul", "ol", "li", "dl", "dt", "dd", "h2", "br", "hr", "sup",
        "blockquote", "table", "tr", "td colspan=2", "th",
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..1500 {
        let piece = |n| match (random.u8(..4), TAGS[random.usize(..TAGS.len())]) {
            (0, tag) => format!("</{tag}>"),
            (1, _) => format!("W{n}Z"),
            (_, tag) => format!("<{tag}>"),
        };
        let page: String = (0..30).map(piece).collect();
        let words = |text: &str| -> Vec<String> {
            text.split('W').skip(1).map(|word| word.split('Z').next().unwrap().to_owned()).collect()
        };
        let text = crate::extract::tests::values(&page, "css:body").to_string();
        assert_eq!(words(&convert(&page)), words(&text), "{page}");
    }
}
