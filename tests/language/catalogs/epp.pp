$top = 'T'
class c {
  $local = 'L'
  notify { 'c': message => [
    epp('sample/list', { items => ['a', 'b'], heading => undef }), file('sample/nope', 'sample/plain.txt'),
    inline_epp('<%= $local %> <%= $x %><%= undef %> <%% %%> <%# c %>|  <%#- c -%>  x', { x => [1] }),
    inline_epp("a\n  <%- if true { -%>  \nb\n<% } else { %>c<% } -%>  d<%= 4 / 2 -%>\n"),
  ] }
  notify { 's': message => inline_epp('p=<%= Sensitive("x") %>') }
}
node default { $from_node = 'N'  include c }
