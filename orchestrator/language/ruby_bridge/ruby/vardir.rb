module Orch
  # The folder in which functions such as extlib::cache_data keep what they have generated.
  #
  # A function that asks for it has it alone until it returns. Otherwise two compiles that run at
  # once would each generate a password, and give two hosts different ones.
  module Vardir
    @depth = 0

    class << self
      # In a plan's preview, a scratch folder that links to the real one's files.
      attr_writer :stand_in

      # It gives the folder to use.
      def enter(folder)
        folder = mirrored(folder) if @stand_in
        return folder if @lock || @depth.zero?

        FileUtils.mkdir_p(folder, mode: 0o700)
        ignore = File.join(folder, '.gitignore')
        File.write(ignore, "*\n") unless File.exist?(ignore)
        @lock = File.open(folder)
        @lock.flock(File::LOCK_EX)
        @folder = folder
        @known = files
        folder
      end

      def released_after
        @depth += 1
        yield
      ensure
        release if (@depth -= 1).zero? && @lock
      end

      private

      def files(folder = @folder)
        Dir.glob('**/*', base: folder).select { |name| File.file?(File.join(folder, name)) }
      end

      def mirrored(folder)
        return @stand_in if File.exist?(@stand_in)

        files(folder).each do |name|
          FileUtils.mkdir_p(File.dirname(link = File.join(@stand_in, name)))
          File.symlink(File.expand_path(name, folder), link)
        end
        @stand_in
      end

      def release
        created = files - @known
        @lock.close
        @lock = nil
        created.each do |name|
          next Puppet.warning("A real run would generate a new value, and keep it as #{name} in the vardir") if @stand_in

          Puppet.warning("A new value was generated and kept in #{File.join(@folder, name)}. " \
                         'If a Puppet server has that file in its vardir, copy it here before you apply this')
        end
      end
    end
  end
end
