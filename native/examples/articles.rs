//! From a blog's index, through its pagination, to a file for each article.

use dragline::{Crawl, Demo, Error, Failure, Harvest, Page, Spider, StreamExt};

struct Article {
    title: String,
    paragraphs: Vec<String>,
}

struct Blog;

impl Spider for Blog {
    type Item = Article;

    fn parse(
        &mut self,
        route: &str,
        page: Result<Page, Failure>,
        out: &mut Harvest<Article>,
    ) -> Result<(), Error> {
        let Ok(page) = page.inspect_err(|failure| eprintln!("{failure}")) else { return Ok(()) };
        page.select(|page| {
            if route == "article" {
                out.item(Article {
                    title: page.text("css:h1")?.unwrap_or_default(),
                    paragraphs: page.texts("css:main p")?,
                });
            } else {
                out.follow(page.links("css:.post a")?, "article");
                out.follow(page.links("css:a.next")?, "index");
            }
            Ok(())
        })
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let site = Demo::start().await?;
    let mut articles = Crawl::of(site.url("/blog/")).spider(Blog).enumerate();
    std::fs::create_dir_all("articles")?;
    while let Some((number, article)) = articles.next().await {
        let Article { title, paragraphs } = article?;
        // A title is the site's text, and would be no safe file name.
        let path = format!("articles/{number}.txt");
        std::fs::write(&path, format!("{title}\n\n{}\n", paragraphs.join("\n\n")))?;
        println!("{path}: {title}");
    }
    Ok(())
}
