node 'elsewhere' {}
