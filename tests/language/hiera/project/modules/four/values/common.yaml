four::list: [common]
