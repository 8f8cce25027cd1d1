require 'socket'

module Orch
  # Keeps facts from asking a cloud's metadata service unless the user has allowed it.
  module Cloud
    ADDRESS = /\A(?:169\.254\.\d+\.\d+|100\.100\.100\.200|\[?fd00:ec2::254\]?|metadata(?:\.google\.internal\.?)?|instance-data)\z/i.freeze
    FACTS = %w[cloud ec2_metadata ec2_userdata gce az_metadata].freeze

    class << self
      attr_writer :allowed

      # The block's value, and whether it was refused anything. Facts rescue errors, so none could say.
      def watching
        @refused = false
        @watching = true
        [yield, @refused]
      ensure
        @watching = false
      end

      def refuses_fact?(name)
        !@allowed && FACTS.include?(name) && (@refused = true)
      end

      def check(host)
        return unless @watching && !@allowed && ADDRESS.match?(host.to_s)

        @refused = true
        raise Errno::EHOSTUNREACH, "orch does not ask #{host}"
      end
    end

    module Connecting
      def initialize(host, *, **)
        Cloud.check(host)
        super
      end
    end

    module Opening
      def tcp(host, *, **)
        Cloud.check(host)
        super
      end
    end

    TCPSocket.prepend(Connecting)
    Socket.singleton_class.prepend(Opening)
  end
end
