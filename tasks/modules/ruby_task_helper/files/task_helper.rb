# What tasks written for Bolt's Ruby helper require. Subclass it with a `task` method.
require 'json'

class TaskHelper
  class Error < RuntimeError
    attr_reader :kind, :details, :issue_code

    def initialize(message, kind, details = nil)
      @kind, @details = kind, details || {}
      super(message)
    end

    def to_h
      { 'msg' => message, 'kind' => kind, 'details' => details }
    end
  end

  def self.run
    instance = new
    answer = instance.task(**JSON.parse($stdin.read, symbolize_names: true))
    $stdout.write(answer.is_a?(Hash) ? JSON.generate(answer) : answer.to_s)
  rescue StandardError => failure
    unless failure.is_a?(Error)
      details = { 'backtrace' => failure.backtrace }
      details['debug'] = instance.debug_statements if instance && instance.debug_statements
      failure = Error.new(failure.message, failure.class.name, details)
    end
    $stdout.write(JSON.generate('_error' => failure.to_h))
    exit 1
  end

  attr_reader :debug_statements

  def debug(statement)
    @debug_statements = [*@debug_statements, statement]
  end

  def task(**)
    raise Error.new("the task defines no method 'task'", 'tasklib/not-implemented')
  end
end
