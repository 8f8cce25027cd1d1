# Prints what each call of Augeas and Shadow gives.
require "augeas"
require "fileutils"
require "shadow"

Encoding.default_external = "UTF-8"
used = $LOADED_FEATURES.grep(%r{orch_shims/(augeas|shadow)}).map { |path| File.basename(path) }
puts "shims: #{used.sort}"
FileUtils.mkdir_p("/srv/root/etc")
File.write("/srv/root/etc/hosts", "127.0.0.1 localhost\n10.0.0.1 db db.example.test\n")
aug = Augeas.open("/srv/root", nil, Augeas::NO_MODL_AUTOLOAD | Augeas::ENABLE_SPAN)
[
  [:clear_transforms], [:transform, { lens: "Hosts", incl: ["/etc/hosts"], excl: "*.bak" }],
  [:transform, { lens: "@Fstab.lns", incl: "/etc/fstab" }], [:rm, "/augeas/load/Fstab"],
  [:transform, { incl: "/x" }], [:load!], [:load], [:context=, "/files/etc/hosts"], [:context],
  [:match, "*/*"], [:match, "none"], [:match, "bad["], [:error], [:get, "./2/canonical"], [:error],
  [:get, "*/ipaddr"], [:error], [:get, "./1"], [:get, nil], [:get, 7], [:get, "a\0b"],
  [:exists, "./1"], [:exists, "*"], [:exists, "./9"], [:label, "./2/alias"],
  [:span, "./2/canonical"], [:span, "none"],
  [:set, "./2/ipaddr", "10.0.0.2"], [:set, "./2/alias[last()+1]", %w[a b]], [:set, "*/ipaddr", "x"],
  [:set!, "*/ipaddr", "x"], [:set, "/t/n", 5], [:set, "/t/nil", nil], [:set, "/t/empty", ""],
  [:get, "/t/empty"], [:set, "./2/#comment", "caf\u00e9"], [:get, "./2/#comment"],
  [:insert, "./2/alias[1]", "alias", true], [:insert, "none", "x", false], [:touch, "/t/new"],
  [:setm, "./2", "alias[1]", "first"], [:clearm, "/t", "*"], [:clear, "/t/new"],
  [:defvar, "db", "./2"], [:defvar, "bad", "["], [:get, "$db/canonical"], [:defvar, "db", nil],
  [:defnode, "n", "/t/made", "v"], [:defnode, "n", "[", nil], [:mv, "/t/made", "/t/moved"],
  [:mv, "/t", "/t/in"], [:rename, "/t/moved", "named"], [:rename, "/t/named", "a/b"],
  [:srun, "get /t/named\nls /t"], [:srun, "nonsense"], [:set, "/text", "::1 six\n"],
  [:text_store, "Hosts.lns", "/text", "/tree"], [:text_store, "None.lns", "/text", "/other"],
  [:set, "/tree/1/canonical", "seven"], [:text_retrieve, "Hosts.lns", "/text", "/tree", "/out"],
  [:get, "/out"], [:rm, "/t"], [:rm, "["], [:save], [:set, "./3/canonical", "no-address"], [:save],
  [:save!], [:close], [:get, "./1"]
].each do |name, *arguments|
  GC.start
  result = aug.public_send(name, *arguments)
  puts "#{name} #{arguments.first}: #{result.is_a?(String) ? [result.b, result.encoding] : result.inspect}"
rescue StandardError => e
  puts "#{name}: #{e.class}"
end
p File.binread("/srv/root/etc/hosts")
p(%i[NONE SAVE_NEWFILE TYPE_CHECK NO_LOAD SAVE_NOOP EPATHX ECMDRUN].map { |name| Augeas.const_get(name) })
p(%w[ann daemon nobody-here].map { |name| Shadow::Passwd.getspnam(name)&.to_h })
Shadow::Passwd.setspent
p Enumerator.produce { Shadow::Passwd.getspent }.take_while(&:itself).map(&:sp_namp)
Shadow::Passwd.endspent
