lookup_options:
  app::users: {merge: deep}
app::port: 80
app::users: {root: {uid: 0}, app: {uid: 1}}
unqualified: hidden
