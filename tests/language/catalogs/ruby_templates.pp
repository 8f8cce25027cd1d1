$nothing = 'hidden by undef'
class demo ($word = 'ab', $nothing = undef) {
  $list = [1, 2.0, undef, true, { 1 => /x/ }, default]
  $table = { 'b' => [1], 'a' => 'ü' }
  notify { 'file': message => template('rubyish/outer.erb', 'rubyish/inner.erb') }
  ['x', 'y'].each |$word| {
    notify { $word: message => inline_template('<%= @word %>', '<%= instance_variable_get("@" + "word") %>') }
  }
  $secret = Sensitive('s')
  notify { 'secret': message => inline_template('<%= @secret %> <%= @secret.unwrap %>') }
  notify { 'set': message => [inline_template('<% scope.setvar("made", [1]) %>'), $made] }
}
include demo
