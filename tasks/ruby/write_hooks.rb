module Orch
  # The calls by which Ruby writes a file. FileUtils, Pathname and Puppet's own ways all end in these.
  module WriteHooks
    class << self
      # A hook is given the arguments of the call, before that is made.
      def before(owner, *names, &hook)
        hooks = Module.new
        names.each do |name|
          hooks.define_method(name) do |*arguments, &block|
            hook.call(*arguments)
            super(*arguments, &block)
          end
          hooks.send(:ruby2_keywords, name)
          hooks.send(:private, name) if owner.private_method_defined?(name)
        end
        owner.prepend(hooks)
      end

      def writes(path, how)
        Writes.before(path, how) if path?(path)
      end

      def opens(path, mode, options)
        options = {} unless options.is_a?(Hash)
        flags = flags_of(options[:mode] || mode) | (options[:flags] || 0)
        return if (flags & (File::WRONLY | File::RDWR)).zero? || !path?(path)

        # Only temporary files and locks are opened so, and there is no old content.
        (flags & File::EXCL).zero? ? Writes.before(path, :through) : Writes.note_temporary(path)
      end

      private

      def path?(path)
        return !path.start_with?('|') && !path.include?("\0") if path.is_a?(String)

        path.is_a?(Pathname)
      end

      def flags_of(mode)
        return mode if mode.is_a?(Integer)

        letters = mode.is_a?(String) ? mode[/\A[^:]*/] : 'r'
        (letters.match?(/[wa+]/) ? File::WRONLY : 0) | (letters.include?('x') ? File::EXCL : 0)
      end
    end

    # libaugeas writes by itself, but a trial says which files it would.
    module AugeasSaving
      def save
        mode = Writes.watching? && get('/augeas/save')
        if %w[overwrite backup].include?(mode)
          begin
            set('/augeas/save', 'noop')
            super
          ensure
            set('/augeas/save', mode)
          end
          root = get('/augeas/root').to_s.chomp('/')
          match('/augeas/events/saved').each { |node| Writes.before(root + get(node).delete_prefix('/files'), :through) }
        end
        super
      end
    end

    # Only the providers that need Augeas load it, at any time.
    module AugeasArriving
      def inherited(child)
        super
        child.prepend(AugeasSaving) if equal?(Object) && child.name == 'Augeas'
      end
    end
    defined?(::Augeas) ? ::Augeas.prepend(AugeasSaving) : Object.singleton_class.prepend(AugeasArriving)

    opening = proc { |path, mode, *rest| opens(path, mode, rest.last || mode) }
    before(File, :initialize, &opening)
    before(Object, :open, &opening)
    before(Kernel.singleton_class, :open, &opening)
    before(IO.singleton_class, :sysopen, &opening)
    before(IO.singleton_class, :write, :binwrite) { |path, *| writes(path, :through) }
    before(IO.singleton_class, :copy_stream) { |_, path, *| writes(path, :through) }
    before(File.singleton_class, :truncate) { |path, *| writes(path, :through) }
    before(File.singleton_class, :rename) { |_, path, *| writes(path, :over) }
    before(File.singleton_class, :unlink, :delete) { |*paths| paths.each { |path| writes(path, :away) } }
    # On Windows these two end in calls of the system's own.
    [Puppet::FileSystem, Puppet::Util].each do |owner|
      before(owner.singleton_class, :replace_file) { |path, *| writes(path, :over) }
    end
  end
end
