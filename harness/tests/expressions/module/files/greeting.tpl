Hello, ${a}!
