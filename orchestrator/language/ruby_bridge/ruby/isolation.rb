module Orch
  # Drops what one host's templates and functions may have left for the next.
  module Isolation
    GLOBALS = global_variables.freeze
    ENVIRONMENT = ENV.to_h.freeze
    FOLDER = Dir.pwd.freeze

    class << self
      def forget_host
        [Wire.shared, Scope.blocks, Functions.instances].each(&:clear)
        OrchTemplate.constants(false).each { |name| OrchTemplate.send(:remove_const, name) }
        OrchTemplate.class_variables(false).each { |name| OrchTemplate.remove_class_variable(name) }
        clear_globals
        ENV.replace(ENVIRONMENT) unless ENV.to_h == ENVIRONMENT
        Dir.chdir(FOLDER)
        srand
      end

      private

      # Those with a capital are left: libraries such as English define them, read-only.
      def clear_globals
        (global_variables - GLOBALS).grep(/\A\$[a-z_]\w*\z/).each { |name| eval("#{name} = nil") }
      end
    end
  end
end
