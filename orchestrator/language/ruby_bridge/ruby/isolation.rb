module Orch
  # Drops what one host's templates and functions may have left for the next.
  module Isolation
    ENVIRONMENT = ENV.to_h.freeze
    FOLDER = Dir.pwd.freeze

    @kept_globals = global_variables

    class << self
      # A file is loaded once for all hosts, so what it sets up while loading has to stay.
      def keeping_globals
        before = globals_in_use
        yield.tap { @kept_globals |= globals_in_use - before }
      end

      def forget_host
        [Wire.shared, Scope.blocks, Functions.instances, LookupContext.memories].each(&:clear)
        OrchTemplate.constants(false).each { |name| OrchTemplate.send(:remove_const, name) }
        OrchTemplate.class_variables(false).each { |name| OrchTemplate.remove_class_variable(name) }
        globals_in_use.each { |name| eval("#{name} = nil") }
        ENV.replace(ENVIRONMENT) unless ENV.to_h == ENVIRONMENT
        Dir.chdir(FOLDER)
        srand
      end

      private

      # Those with a capital are left: libraries such as English define them, read-only.
      def globals_in_use
        (global_variables - @kept_globals).grep(/\A\$[a-z_]\w*\z/).reject { |name| eval(name.to_s).nil? }
      end
    end
  end
end
