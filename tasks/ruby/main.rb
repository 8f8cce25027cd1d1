# The Ruby helper: Puppet and Facter as libraries, serving the runner's requests one at a time.
#
# Arguments: the descriptor of a socket or `stdio`, and the names of the variables that were set for Ruby alone.

GC.disable # Loading Puppet makes little garbage, and looking for it takes a fifth of the time.
unless defined?(OrchCompiled) # A portable runtime has seen to this.
  require_relative 'compiled'
  OrchCompiled.keep([*$LOAD_PATH, *(Gem.path if defined?(Gem))].map { |folder| "#{folder}/" })
end
way, *own_variables = ARGV.slice!(0..)
own_variables.each { |name| ENV.delete(name) }
$LOAD_PATH << File.join(__dir__, 'shims')

require 'json'
require_relative 'channel'
channel = Orch::Channel.new(way) # Before Puppet, which may print as it loads.
require 'puppet'
%w[plain logs setup agent_settings cloud facts listing deferred catalog freshness suitability reboots
   writes write_hooks harness relations family generation turn transaction].each do |name|
  require_relative name
end

module Orch
  # Each public method is a request.
  class Server
    def initialize(channel)
      @channel = Writes.channel = channel
    end

    def configure(request)
      Setup.configure(request)
      Facts.given = request['facts']
      Cloud.allowed = request['cloud_facts']
      {}
    end

    def facts(request)
      AgentSettings.showing(request['agent_settings']) { Facts.resolve(request['names']) }
    end

    def resources(request)
      Logs.guarded { Listing.of(request['wanted']) }
    end

    def prepare(request)
      Puppet[:noop] = request['noop']
      Reboots.left_to_module = request['may_reboot']
      Writes.learn_secrets(request['resources'])
      @transaction = Transaction.new(request['resources'], request['containers'], @channel)
      @transaction.prepare
    end

    def call(request)
      Logs.guarded { Deferred.call(request['value']) }
    end

    %w[evaluate refresh audit].each do |name|
      define_method(name) do |request|
        @transaction.disturb if request['disturbed']
        Logs.guarded { @transaction.public_send(name, request) }.merge(@transaction.reboots, Writes.take)
      ensure
        Writes.stop
      end
    end

    def serve
      while (request = @channel.receive)
        GC.enable if @has_worked # A run that asks only once for facts is spared it altogether.
        @has_worked ||= request['op'] != 'configure'
        @channel.send(answer(request))
      end
      @transaction&.finish
    end

    private

    def answer(request)
      @transaction&.disturb if request['op'] == 'call' && request['disturbed']
      public_send(request['op'], request)
    rescue StandardError, ScriptError => e
      { fault: Logs.describe(e) }
    end
  end
end

Orch::Server.new(channel).serve
