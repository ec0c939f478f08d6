<sitemapindex><sitemap><loc>https://h/s.xml</loc></sitemap></sitemapindex>
