module Orch
  # Lets `require` find the helpers in modules' lib folders, and never an installed Puppet or Bolt.
  module Libraries
    PUPPETS_OWN = %r{\A(puppet|puppet_x|puppet_pal|facter|hiera|bolt)(/|\.rb\z|\z)}.freeze

    class << self
      def folders=(folders)
        @folders ||= folders.select { |folder| File.directory?(folder) }.each { |folder| $LOAD_PATH << folder }
      end

      def folder?(name)
        @folders.any? { |folder| File.directory?(File.join(folder, name)) }
      end

      def in_module(name)
        file = name.end_with?('.rb') ? name : "#{name}.rb"
        @folders.map { |folder| File.join(folder, file) }.find { |path| File.file?(path) }
      end
    end
  end
end

module Kernel
  alias require_without_orch require

  def require(name)
    path = Orch::Libraries::PUPPETS_OWN.match?(name.to_s) ? Orch::Libraries.in_module(name.to_s) : name
    return Orch::Isolation.keeping_globals { require_without_orch(path) } if path
    raise LoadError, "cannot load such file -- #{name}" if name.to_s.start_with?('puppet_x/')

    false
  end
  private :require, :require_without_orch
end

# Puppet has these loaded, so modules use them without a `require`.
{
  Base64: 'base64', Benchmark: 'benchmark', CGI: 'cgi', Date: 'date', DateTime: 'date',
  Digest: 'digest', Etc: 'etc', FileUtils: 'fileutils', Forwardable: 'forwardable',
  IPAddr: 'ipaddr', OpenSSL: 'openssl', OpenStruct: 'ostruct', Pathname: 'pathname',
  Psych: 'yaml', SecureRandom: 'securerandom', Shellwords: 'shellwords', Socket: 'socket',
  StringIO: 'stringio', Tempfile: 'tempfile', Timeout: 'timeout', URI: 'uri', YAML: 'yaml'
}.each { |constant, library| autoload(constant, library) unless Object.const_defined?(constant) }
require 'time'
require 'shellwords'

class Object
  # Loading YAML is slow; it replaces this method.
  def to_yaml(*options)
    YAML.dump(self, *options)
  end

  def to_pson(*options)
    to_json(*options)
  end

  private

  # Puppet's hooks for translation.
  def _(text)
    text
  end

  def n_(one, many, count)
    count == 1 ? one : many
  end
end

PSON = JSON
module PuppetX; end
