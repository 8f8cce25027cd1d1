include sample::internal
