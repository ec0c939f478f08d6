<?xml version="1.0" encoding="gbk"?><urlset><url><loc>http://h/a?b&amp;c</loc></url><url><loc><![CDATA[/b]]></loc></url></urlset>
