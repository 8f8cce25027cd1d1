"""PuppetDB's query language, in its text and AST forms, and how a query is answered."""
