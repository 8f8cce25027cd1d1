class sample::internal {
  assert_private()
  notify { 'internal': message => [$module_name, $caller_module_name, $sample::switch] }
}
