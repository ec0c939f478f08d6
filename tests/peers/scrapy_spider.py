"""The benchmarks' jobs as a Scrapy user would write them: -a job=crawl, fields or rows."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from scrapy import Request, Spider
from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import LinkExtractor

Output = Iterator[Request | dict[str, Any]]


class Jobs(Spider):
    name = "jobs"
    custom_settings = {  # noqa: RUF012 - Scrapy reads this from the class
        "CONCURRENT_REQUESTS": 32,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 32,
        "LOG_LEVEL": "ERROR",
        "ROBOTSTXT_OBEY": True,
        "TELNETCONSOLE_ENABLED": False,
    }

    def __init__(self, job: str, url: str) -> None:
        super().__init__()
        self.job = job
        self.start_urls = [url]
        self.allowed_domains = [urlsplit(url).hostname or ""]
        self.extractor = LinkExtractor()

    def parse(self, response: Response) -> Output:
        if isinstance(response, HtmlResponse):
            yield from self.listing(response) if self.job == "rows" else self.page(response)

    def page(self, response: HtmlResponse) -> Output:
        record: dict[str, Any] = {"url": response.url, "title": response.css("title::text").get()}
        if self.job == "fields":
            record["heading"] = response.css("h1::text").get()
            record["sections"] = response.css("h2::text").getall()
            record["next"] = response.css("link[rel=next]::attr(href)").get()
        yield record
        for link in self.extractor.extract_links(response):
            yield Request(link.url)

    def listing(self, response: HtmlResponse) -> Output:
        for item in response.css(".item"):
            row = {"name": item.css(".name::text").get(), "price": item.css(".price::text").re_first(r"[\d.]+")}
            yield response.follow(item.css(".name")[0], self.detail, cb_kwargs={"row": row})
        yield from response.follow_all(css="a.more")

    def detail(self, response: Response, row: dict[str, Any]) -> Output:
        yield row | {"heading": response.css("h1::text").get()}
