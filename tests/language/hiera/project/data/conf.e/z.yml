list: [late]
sortable: [c, a]
