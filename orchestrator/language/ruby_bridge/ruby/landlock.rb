module Orch
  # Has Linux refuse this process, and all that it starts, any write outside one folder.
  module Landlock
    CREATE_RULESET = 444
    ADD_RULE = 445
    RESTRICT_SELF = 446
    PRCTL = { 'x86_64' => 157, 'aarch64' => 167, 'riscv64' => 167 }.freeze
    NO_NEW_PRIVILEGES = 38
    O_PATH = 0o10000000
    WRITE = 1 << 1
    # Removing and making entries. Sockets are left out: gpg needs one for its agent.
    ENTRIES = [4, 5, 6, 7, 8, 10, 11, 12].sum { |bit| 1 << bit }
    # By the version of Landlock that first has them.
    MOVE = { 2 => 1 << 13 }.freeze
    TRUNCATE = { 3 => 1 << 14 }.freeze

    class << self
      # It binds only the calling thread and those that start later. Without Landlock it does nothing.
      def confine(folder)
        return unless RUBY_PLATFORM.include?('linux')

        version = syscall(CREATE_RULESET, 0, 0, 1)
        of_files = WRITE + known(TRUNCATE, version)
        all = of_files + ENTRIES + known(MOVE, version)
        rules = IO.for_fd(syscall(CREATE_RULESET, address([all].pack('Q')), 8, 0))
        allow(rules, folder, all)
        [File::NULL, '/dev/tty'].each { |device| allow(rules, device, of_files) if File.exist?(device) }
        prctl = PRCTL[RUBY_PLATFORM[/\A\w+/]]
        syscall(prctl, NO_NEW_PRIVILEGES, 1, 0, 0, 0) if prctl
        syscall(RESTRICT_SELF, rules.fileno, 0)
      rescue SystemCallError, NotImplementedError, NoMethodError
        nil
      ensure
        rules&.close
      end

      private

      # `syscall` takes no string with a zero in it. The reference keeps the bytes where they are.
      def address(bytes)
        [@passed = bytes].pack('P').unpack1('J')
      end

      def known(rights, version)
        rights.sum { |first, right| version >= first ? right : 0 }
      end

      def allow(rules, path, rights)
        File.open(path, O_PATH) { |place| syscall(ADD_RULE, rules.fileno, 1, address([rights, place.fileno].pack('Ql')), 0) }
      end
    end
  end
end
