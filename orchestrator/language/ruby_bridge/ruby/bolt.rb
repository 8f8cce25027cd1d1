# The parts of Bolt that modules' functions use in a plan.

module Bolt
  # The release whose plans orch was compared with.
  VERSION = '4.0.0'.freeze

  class Error < Puppet::Error
    attr_reader :kind, :details, :issue_code
    alias msg message

    def initialize(message, kind, details = nil, issue_code = nil)
      super(message)
      @kind = kind
      @details = details || {}
      @issue_code = issue_code
    end
  end

  class PlanFailure < Error; end

  class ValidationError < Error
    def initialize(message)
      super(message, 'bolt/validation-error')
    end
  end

  # A plan's object. It stays in orch, and has the methods that it has in the plan.
  class PlanObject < Orch::Held
    class << self
      alias wrap new

      def new(*arguments)
        type = Orch::Channel.ask('type', name.delete_prefix('Bolt::'))
        Orch::Scope.new(nil).call_function('new', [type, *arguments])
      end

      def from_asserted_hash(fields)
        new(fields)
      end
    end

    def respond_to_missing?(method, _private = false)
      Orch::Channel.ask('method', self, method.to_s.chomp('?'))
    end

    def method_missing(method, *arguments, &block)
      return super unless respond_to_missing?(method)

      Orch::Scope.new(nil).call_function(method.to_s.chomp('?'), [self, *arguments], &block)
    end

    def to_json(*options)
      (respond_to?(:to_data) ? to_data : to_s).to_json(*options)
    end
  end

  class Target < PlanObject; end
  class ResourceInstance < PlanObject; end
  class Future < PlanObject; end

  class Result < PlanObject
    def self.new(target, value: nil, error: nil, message: nil, **)
      super(target, (value || {}).merge({ '_error' => error, '_output' => message }.compact))
    end

    def error_hash
      value['_error']
    end
  end

  class ApplyResult < Result; end

  class ResultSet < PlanObject
    include Enumerable

    def each(&block)
      results.each(&block)
    end

    # Enumerable's takes a block, and a plan's takes a target's name.
    def find(name = nil, &block)
      block ? super(&block) : results.find { |result| result.target.name == name.to_s }
    end
  end

  def self.const_missing(name)
    raise NameError, "orch does not provide Bolt::#{name}"
  end
end
