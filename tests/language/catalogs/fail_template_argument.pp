notice(epp('sample/list.epp', { items => [], extra => 1 }))
