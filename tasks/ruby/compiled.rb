# Halves the time that Puppet takes to load, by keeping what Ruby has compiled of its own libraries.
# Compiled code holds its file's path, so it is made on the target. A portable runtime has a copy of this file.
module OrchCompiled
  FOLDER = ENV.delete('ORCH_COMPILED')
  MAY_WRITE = ENV.delete('ORCH_COMPILED_WRITE')

  class << self
    # Only files below `roots` are kept. Modules' own lie somewhere else in each run.
    def keep(roots)
      return unless FOLDER

      @roots = roots
      @ruby = "#{RUBY_DESCRIPTION} #{stamp('/proc/self/exe')}"
      RubyVM::InstructionSequence.define_singleton_method(:load_iseq) { |path| OrchCompiled.find(path) }
    rescue SystemCallError
      nil
    end

    # Nil lets Ruby compile the file as usual.
    def find(path)
      return unless path.start_with?(*@roots)

      file = "#{FOLDER}/#{path.tr('/', '+')}"
      origin = "#{@ruby} #{path.unpack1('H*')} #{stamp(path)}"
      read(file, origin) || (write(file, origin, path) if MAY_WRITE)
    rescue StandardError, SyntaxError
      nil
    end

    private

    # A package sets a file's mtime as it likes, but not its ctime.
    def stamp(path)
      status = File.stat(path)
      "#{status.ino} #{status.size} #{status.ctime.to_i}.#{status.ctime.nsec}"
    end

    # Ruby does not check compiled code, and would crash on a file that a power cut had damaged.
    def seal(origin, code)
      "#{origin} #{code.bytesize} #{code.sum(32)}"
    end

    def read(file, origin)
      return unless File.file?(file)

      found, _, code = File.binread(file).partition("\n")
      RubyVM::InstructionSequence.load_from_binary(code) if found == seal(origin, code)
    end

    def write(file, origin, path)
      RubyVM::InstructionSequence.compile_file(path).tap do |sequence|
        code = sequence.to_binary
        draft = "#{file}.#{Process.pid}"
        File.binwrite(draft, "#{seal(origin, code)}\n".b << code, perm: 0o600)
        File.rename(draft, file)
      rescue SystemCallError
        File.unlink(draft) if File.exist?(draft)
      end
    end
  end
end
