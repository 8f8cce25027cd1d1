list: [db, db]
