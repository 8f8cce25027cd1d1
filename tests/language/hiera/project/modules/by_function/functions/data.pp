function by_function::data() {
  $data = { 'by_function::kernel' => $facts['kernel'] }
  $data
}
