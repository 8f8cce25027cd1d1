# The first code that a portable runtime's Ruby runs. It keeps the host's own Ruby libraries out.
require_relative "compiled"

$LOAD_PATH.replace($LOAD_PATH - ENV.fetch("RUBYLIB", "").split(":"))
OrchCompiled.keep(["#{File.realpath(__dir__)}/"])
require "rubygems"
# Redefined and not set, since Puppet has the paths read again whenever it looks for a library.
Gem.singleton_class.prepend(Module.new do
  own = Gem::PathSupport.new("GEM_HOME" => Gem.default_dir, "GEM_PATH" => Gem.default_dir)
  define_method(:paths) { own }
end)
