# Serves orch's requests until orch closes the channel.

require 'json'
require 'erb'
require 'set'
%w[isolation channel values bolt lookup_context watched wire libraries vardir puppet pops http scope repeatable templates functions resource_types].each do |name|
  require_relative name
end

module Orch
  # Each public method is a request.
  module Requests
    module_function

    def begin(libraries)
      Libraries.folders = libraries
      Isolation.forget_host
      nil
    end

    def define(number, source, path, repeats)
      Templates.define(number, source, path, repeats)
    end

    def check(source)
      Templates.syntax_error(source)
    end

    def render(number, scope, variables)
      Vardir.released_after { Templates.render(number, Scope.new(scope), variables) }
    end

    def load(name, path)
      Isolation.keeping_globals { Functions.load(name, path) }
    end

    def call(path, dispatch, scope, arguments, block)
      LookupContext.during(arguments) do
        Vardir.released_after { Functions.call(path, dispatch, Scope.new(scope), arguments, block && Functions.block(*block)) }
      end
    rescue Bolt::Error => e
      raise unless Channel.ask('has_function', 'fail_plan')

      Scope.new(scope).call_function('fail_plan', [e.message, e.kind, e.details, e.issue_code])
    end

    def describe_type(name, path)
      ResourceTypes.describe(name, path)
    end

    def parse_title(name, path, title)
      ResourceTypes.parse_title(name, path, title)
    end

    def yield(block, arguments)
      LookupContext.during(arguments) { Scope.blocks.fetch(block).call(*arguments) }
    end
  end
end

require_relative 'only_reading' if ARGV.delete('--only-read')
Orch::Channel.serve
