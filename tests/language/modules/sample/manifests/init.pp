class sample (Sample::Switch $switch = 'on') {
  contain sample::internal
}
