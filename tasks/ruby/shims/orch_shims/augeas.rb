# frozen_string_literal: true

require_relative "native"

# This comes before any constant, so that a `require` after the package has arrived starts afresh.
library = begin
  Fiddle.dlopen("libaugeas.so.0")
rescue Fiddle::DLError => e
  raise LoadError, "Augeas needs the packages libaugeas0 and augeas-lenses, or augeas-libs (#{e.message})"
end

OrchShims::LIBAUGEAS = OrchShims::Native.new(
  library,
  {
    aug_init: "ppip", aug_close: "pv", aug_load: "pi", aug_save: "pi",
    aug_get: "pppi", aug_label: "pppi", aug_match: "pppi", aug_span: "pppppppppi",
    aug_set: "pppi", aug_setm: "ppppi", aug_insert: "pppii", aug_rm: "ppi", aug_mv: "pppi",
    aug_rename: "pppi", aug_defvar: "pppi", aug_defnode: "pppppi", aug_srun: "pppi",
    aug_text_store: "ppppi", aug_text_retrieve: "pppppi", aug_error: "pi",
    aug_error_message: "pp", aug_error_minor_message: "pp", aug_error_details: "pp",
    # The C library's, which a handle of any library that uses it finds.
    open_memstream: "ppp", fclose: "pi", free: "pv"
  }
)

# The interface of ruby-augeas 0.5, with its results: which are numbers and which true or false.
class Augeas
  class Error < RuntimeError; end

  NONE = 0
  %i[SAVE_BACKUP SAVE_NEWFILE TYPE_CHECK NO_STDINC SAVE_NOOP NO_LOAD NO_MODL_AUTOLOAD ENABLE_SPAN]
    .each_with_index { |name, bit| const_set(name, 1 << bit) }
  %i[NOERROR ENOMEM EINTERNAL EPATHX ENOMATCH EMMATCH ESYNTAX ENOLENS EMXFM ENOSPAN EMVDESC ECMDRUN
     EBADARG ELABEL].each_with_index { |name, code| const_set(name, code) }

  C = OrchShims::LIBAUGEAS
  Native = OrchShims::Native
  private_constant :C, :Native
  private_class_method :new

  def self.open3(root, load_path, flags)
    handle = C.call(:aug_init, root&.to_str, load_path&.to_str, flags)
    raise SystemCallError, "Failed to initialize Augeas" if handle.null?

    new(handle)
  end

  def self.open(root = nil, load_path = nil, flags = NONE)
    augeas = open3(root, load_path, flags)
    return augeas unless block_given?

    begin
      yield augeas
    ensure
      augeas.close
    end
  end

  # A tree takes megabytes, and providers do not always close theirs.
  def self.closer(handle)
    proc { C.call(:aug_close, handle) }
  end

  def initialize(handle)
    @handle = handle
    ObjectSpace.define_finalizer(self, Augeas.closer(handle))
  end

  def close
    native(:aug_close)
    ObjectSpace.undefine_finalizer(self)
    @handle = nil
  end

  def load
    native(:aug_load).zero?
  end

  def save
    native(:aug_save).zero?
  end

  def load!
    raise Error unless load
  end

  def save!
    raise Error unless save
  end

  def get(path)
    answer_of(:aug_get, path)
  end

  def label(path)
    answer_of(:aug_label, path)
  end

  def exists(path)
    native(:aug_get, text(path), nil) == 1
  end

  def match(path)
    slot = Native.slots
    count = native(:aug_match, text(path), slot)
    raise SystemCallError, "Matching path expression '#{path}' failed" if count.negative?

    list = slot.ptr
    Array.new(count) { |index| taken((list + (index * Fiddle::SIZEOF_VOIDP)).ptr) }.tap { C.call(:free, list) }
  end

  def span(path)
    file, *slots = Array.new(7) { Native.slots }
    return {} unless native(:aug_span, text(path), file, *slots).zero?

    ranges = slots.map { |slot| slot[0, Fiddle::SIZEOF_INT].unpack1("I") }.each_slice(2).map { |from, to| from..to }
    { filename: taken(file.ptr), **%i[label value span].zip(ranges).to_h }
  end

  def set_internal(path, value)
    native(:aug_set, text(path), text_or_nil(value)).zero?
  end

  def set(path, *values)
    values.flatten.each { |value| set_internal(path, value) }
  end

  def set!(path, *values)
    values.flatten.each { |value| set_internal(path, value) or raise Error }
  end

  def setm(base, below, value)
    native(:aug_setm, text(base), text_or_nil(below), text_or_nil(value))
  end

  def clear(path)
    set_internal(path, nil)
  end

  def clearm(base, below)
    setm(base, below, nil)
  end

  def touch(path)
    clear(path) if match(path).empty?
  end

  def insert(path, label, before)
    native(:aug_insert, text(path), text(label), before ? 1 : 0)
  end

  def rm(path)
    native(:aug_rm, text(path))
  end

  def mv(from, to)
    native(:aug_mv, text(from), text(to))
  end

  def rename(path, label)
    count_or_false(native(:aug_rename, text(path), text(label)))
  end

  def defvar(name, expression)
    native(:aug_defvar, text(name), text_or_nil(expression)) >= 0
  end

  def defnode(name, expression, value)
    count_or_false(native(:aug_defnode, text(name), text_or_nil(expression), text_or_nil(value), nil))
  end

  def text_store(lens, node, path)
    native(:aug_text_store, text(lens), text(node), text(path)) >= 0
  end

  def text_retrieve(lens, node_in, path, node_out)
    native(:aug_text_retrieve, text(lens), text(node_in), text(path), text(node_out)) >= 0
  end

  # Runs augtool's commands. The result is how many ran, or a negative number, and their output.
  def srun(commands)
    buffer, size = Array.new(2) { Native.slots }
    stream = C.call(:open_memstream, buffer, size)
    raise NoMemoryError if stream.null?

    begin
      count = native(:aug_srun, stream, text(commands))
    ensure
      C.call(:fclose, stream)
      output = taken(buffer.ptr)
    end
    [count, output]
  end

  def error
    texts = { message: :aug_error_message, minor: :aug_error_minor_message, details: :aug_error_details }
    { code: native(:aug_error), **texts.transform_values { |function| Native.text(native(function)) }.compact }
  end

  def context
    get("/augeas/context")
  end

  def context=(path)
    set_internal("/augeas/context", path)
  end

  def clear_transforms
    rm("/augeas/load/*")
  end

  def transform(options)
    lens, name, included, excluded = options.values_at(:lens, :name, :incl, :excl)
    raise ArgumentError, "No lens specified" unless lens
    raise ArgumentError, "No files to include" unless included

    node = "/augeas/load/#{name || lens[/[^.]*/].sub("@", "")}"
    set("#{node}/lens", lens.include?(".") ? lens : "#{lens}.lns")
    set("#{node}/incl[last()+1]", included)
    set("#{node}/excl[last()+1]", excluded) if excluded
  end

  private

  def native(function, *arguments)
    raise SystemCallError, "Failed to retrieve connection" unless @handle

    C.call(function, @handle, *arguments)
  end

  # Fiddle would take a number for an address.
  def text(value)
    String.try_convert(value) or raise TypeError, "no implicit conversion of #{value.class} into String"
  end

  def text_or_nil(value)
    text(value) unless value.nil?
  end

  def answer_of(function, path)
    slot = Native.slots
    Native.text(slot.ptr) if native(function, text(path), slot) == 1
  end

  # A string that the library has handed over, and that must be freed.
  def taken(pointer)
    Native.text(pointer).tap { C.call(:free, pointer) }
  end

  def count_or_false(count)
    count >= 0 && count
  end
end
