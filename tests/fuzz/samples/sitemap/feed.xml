<feed><entry><link rel="alternate" href="http://h/a"/></entry><item><link>http://h/b</link></item></feed>
