# The first code that a portable runtime's Ruby runs. It keeps the host's own Ruby libraries out,
# and halves the time that Puppet takes to load by keeping what it has compiled.
module OrchRuntime
  ROOT = "#{File.realpath(__dir__)}/"
  # Compiled code holds its file's path, so it is made on the target and not by the build.
  COMPILED = ENV.delete("ORCH_COMPILED")
  MAY_WRITE = ENV.delete("ORCH_COMPILED_WRITE")

  class << self
    # Nil lets Ruby compile the file as usual. Nothing under ROOT ever changes.
    def compiled(path)
      return unless path.start_with?(ROOT)

      file = "#{COMPILED}/#{path.delete_prefix(ROOT).tr("/", "+")}"
      read(file, path) || (write(file, path) if MAY_WRITE)
    rescue StandardError, SyntaxError
      nil
    end

    private

    # Ruby does not check compiled code, and would crash on a file that a power cut had damaged.
    def seal(path, code) = "#{path.unpack1("H*")} #{code.bytesize} #{code.sum(32)}"

    def read(file, path)
      return unless File.file?(file)

      found, _, code = File.binread(file).partition("\n")
      RubyVM::InstructionSequence.load_from_binary(code) if found == seal(path, code)
    end

    def write(file, path)
      RubyVM::InstructionSequence.compile_file(path).tap do |sequence|
        code = sequence.to_binary
        draft = "#{file}.#{Process.pid}"
        File.binwrite(draft, "#{seal(path, code)}\n".b << code, perm: 0o600)
        File.rename(draft, file)
      rescue SystemCallError
        File.unlink(draft) if File.exist?(draft)
      end
    end
  end
end

$LOAD_PATH.replace($LOAD_PATH - ENV.fetch("RUBYLIB", "").split(":"))
if OrchRuntime::COMPILED
  RubyVM::InstructionSequence.define_singleton_method(:load_iseq) { |path| OrchRuntime.compiled(path) }
end
require "rubygems"
# Redefined and not set, since Puppet has the paths read again whenever it looks for a library.
Gem.singleton_class.prepend(Module.new do
  own = Gem::PathSupport.new("GEM_HOME" => Gem.default_dir, "GEM_PATH" => Gem.default_dir)
  define_method(:paths) { own }
end)
