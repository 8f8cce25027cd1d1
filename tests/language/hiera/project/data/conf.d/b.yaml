list: [b]
map: {inner: {list: [z, a], nothing: ~}, rows: [{a: 1}, {b: 2}], twice: [1, 1]}
merged_by_pattern: [high]
app::users: {root: {shell: zsh}}
