module Orch
  # The reboot module would reboot the host as the helper exits. The runner decides on that instead.
  module Reboots
    ANNOUNCEMENT = /\AScheduling system reboot/.freeze

    module Asking
      def reboot
        Reboots.asked = { message: resource[:message], timeout: resource[:timeout], apply: resource[:apply] }
        return super if Reboots.left_to_module

        Logs.drop(ANNOUNCEMENT)
        resource.class.rebooting = false if resource.class.respond_to?(:rebooting=)
      end
    end

    class << self
      attr_accessor :asked, :left_to_module

      def watch(resource)
        resource.provider.singleton_class.prepend(Asking) if resource.type == :reboot && resource.provider
      end

      # For a reply: the reboot that was asked for, and the reboot resources to which DSC has signalled.
      def take(resources)
        signalled = resources.select { |each| each.type == :reboot && each.provider.respond_to?(:reboot_required) && each.provider.reboot_required }
        { reboot: asked, reboots_signalled: signalled.map(&:title) }.tap { self.asked = nil }
      end
    end
  end
end
