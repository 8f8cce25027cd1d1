function sample::double(Integer $n) >> Integer {
  $n * 2
}
