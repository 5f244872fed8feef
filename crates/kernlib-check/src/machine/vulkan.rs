//! Runs a compute shader over arrays on a Vulkan device.

use super::Implementation;
use crate::{Column, Error, Result};
use ash::vk;
use kernlib_compiled::BufferError;
use kernlib_ir::Primitive;
use std::ffi::CStr;
use std::sync::{Arc, Mutex};

/// The work-items in a group. Every device takes this many.
pub(super) const GROUP_SIZE: usize = 64;

/// A device with all of its features enabled, and one of its queues.
pub(super) struct Vulkan {
    /// Keeps the loader in memory.
    _entry: ash::Entry,
    instance: ash::Instance,
    device: ash::Device,
    queue: Mutex<vk::Queue>,
    queue_family: u32,
    memory: vk::PhysicalDeviceMemoryProperties,
    name: String,
    lacking: Vec<Primitive>,
}

fn failed<E: ToString>(action: &'static str) -> impl Fn(E) -> Error {
    move |error| Error::Vulkan { action, report: error.to_string() }
}

impl Vulkan {
    /// The first device with Vulkan 1.2 that computes.
    pub fn open() -> Result<Self> {
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
        // SAFETY: the loader is the system's, each structure outlives the call that reads it, and each handle comes
        // from this instance.
        unsafe {
            let entry = ash::Entry::load().map_err(failed("load Vulkan"))?;
            let instance =
                entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None);
            let instance = instance.map_err(failed("find a Vulkan driver"))?;
            let usable = |physical| {
                let families = instance.get_physical_device_queue_family_properties(physical);
                let family = families.iter().position(|each| each.queue_flags.contains(vk::QueueFlags::COMPUTE))?;
                let properties = instance.get_physical_device_properties(physical);
                (properties.api_version >= vk::API_VERSION_1_2).then_some((physical, family as u32, properties))
            };
            let found = instance.enumerate_physical_devices().unwrap_or_default().into_iter().find_map(usable);
            let (physical, queue_family, properties) =
                found.ok_or("none has Vulkan 1.2").map_err(failed("find a Vulkan device"))?;

            let (mut of_1_1, mut of_1_2) =
                <(vk::PhysicalDeviceVulkan11Features, vk::PhysicalDeviceVulkan12Features)>::default();
            let mut features = vk::PhysicalDeviceFeatures2::default().push_next(&mut of_1_1).push_next(&mut of_1_2);
            instance.get_physical_device_features2(physical, &mut features);
            let of_1_0 = features.features;
            let queues =
                [vk::DeviceQueueCreateInfo::default().queue_family_index(queue_family).queue_priorities(&[1.0])];
            let wanted = vk::DeviceCreateInfo::default().queue_create_infos(&queues).push_next(&mut features);
            let device = instance.create_device(physical, &wanted, None).map_err(failed("open the Vulkan device"))?;
            let optional = [
                (Primitive::Half, of_1_2.shader_float16 & of_1_1.storage_buffer16_bit_access),
                (Primitive::Double, of_1_0.shader_float64 & of_1_0.shader_int64),
            ];
            Ok(Self {
                queue: device.get_device_queue(queue_family, 0).into(),
                queue_family,
                memory: instance.get_physical_device_memory_properties(physical),
                name: properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned(),
                lacking: optional.into_iter().filter(|&(_, has)| has == vk::FALSE).map(|(ty, _)| ty).collect(),
                device,
                instance,
                _entry: entry,
            })
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it computes in `ty`.
    pub fn has(&self, ty: Primitive) -> bool {
        !self.lacking.contains(&ty)
    }

    /// The shader `entry` of `spirv`, which takes as many storage buffers as `arrays` says, bound in order.
    pub fn pipeline(self: &Arc<Self>, spirv: &[u32], entry: &CStr, arrays: usize) -> Result<Pipeline> {
        let binding = |number| {
            let binding = vk::DescriptorSetLayoutBinding::default().binding(number).descriptor_count(1);
            binding.descriptor_type(vk::DescriptorType::STORAGE_BUFFER).stage_flags(vk::ShaderStageFlags::COMPUTE)
        };
        let bindings: Vec<_> = (0..arrays as u32).map(binding).collect();
        let (module, set_layout, layout, pipeline) = Default::default();
        let mut new = Pipeline { vulkan: self.clone(), arrays, module, set_layout, layout, pipeline };
        // SAFETY: each structure outlives the call that reads it, and the handles are this device's.
        let mut fill = || unsafe {
            let device = &self.device;
            new.module = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(spirv), None)?;
            let set = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            new.set_layout = device.create_descriptor_set_layout(&set, None)?;
            let sets = [new.set_layout];
            new.layout =
                device.create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default().set_layouts(&sets), None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE);
            let wanted = vk::ComputePipelineCreateInfo::default().stage(stage.module(new.module).name(entry));
            let made = device.create_compute_pipelines(vk::PipelineCache::null(), &[wanted.layout(new.layout)], None);
            made.map(|pipelines| new.pipeline = pipelines[0]).map_err(|(_, error)| error)
        };
        fill().map_err(failed("compile the shader"))?;
        Ok(new)
    }
}

impl Drop for Vulkan {
    fn drop(&mut self) {
        // SAFETY: whatever was made on the device held a reference to this, and so is gone.
        unsafe {
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}

/// A shader that is ready to run. A handle is null until its object is made.
pub(super) struct Pipeline {
    vulkan: Arc<Vulkan>,
    arrays: usize,
    module: vk::ShaderModule,
    set_layout: vk::DescriptorSetLayout,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
}

impl Implementation for Pipeline {
    fn run(&self, args: &[Column], results: &mut [Column]) -> Result<()> {
        if args.len() + results.len() != self.arrays || args.is_empty() {
            return Err(BufferError::Shape.into());
        }
        let rows = args[0].len();
        if rows == 0 {
            return Ok(());
        }
        let (groups, mut launch) = (rows.div_ceil(GROUP_SIZE), Launch::new(&self.vulkan));
        for column in args.iter().chain(&*results) {
            // The last group runs past the last row.
            let room = column.len().div_ceil(rows).max(1) * column.width() * groups * GROUP_SIZE;
            launch.add_array(column.view(), room).map_err(failed("copy an array to the device"))?;
        }
        launch.run(self, groups as u32).map_err(failed("run the shader"))?;
        for (column, array) in results.iter_mut().zip(&launch.arrays[args.len()..]) {
            let bytes: &mut [u8] = column.view_mut();
            // SAFETY: the array is mapped and at least as long as the column, and the shader has ended.
            bytes.copy_from_slice(unsafe { std::slice::from_raw_parts(array.bytes, bytes.len()) });
        }
        Ok(())
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        let device = &self.vulkan.device;
        // SAFETY: every run has ended, and Vulkan ignores a null handle.
        unsafe {
            device.destroy_pipeline(self.pipeline, None);
            device.destroy_pipeline_layout(self.layout, None);
            device.destroy_descriptor_set_layout(self.set_layout, None);
            device.destroy_shader_module(self.module, None);
        }
    }
}

/// What one run of a shader needs. A handle is null until its object is made.
struct Launch<'a> {
    vulkan: &'a Vulkan,
    arrays: Vec<Array>,
    descriptors: vk::DescriptorPool,
    commands: vk::CommandPool,
}

struct Array {
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    /// Where the memory is mapped.
    bytes: *mut u8,
}

impl<'a> Launch<'a> {
    fn new(vulkan: &'a Vulkan) -> Self {
        Self { vulkan, arrays: Vec::new(), descriptors: Default::default(), commands: Default::default() }
    }

    /// Adds an array of `room` bytes that starts with `contents` and goes on with zeros.
    fn add_array(&mut self, contents: &[u8], room: usize) -> Result<(), vk::Result> {
        let Vulkan { device, memory, .. } = self.vulkan;
        let wanted = vk::BufferCreateInfo::default().size(room as u64).usage(vk::BufferUsageFlags::STORAGE_BUFFER);
        let shared = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        // SAFETY: the handles are this device's, and the mapping holds `room` bytes that nothing else uses yet.
        unsafe {
            let buffer = device.create_buffer(&wanted, None)?;
            self.arrays.push(Array { buffer, memory: Default::default(), bytes: std::ptr::null_mut() });
            let array = self.arrays.last_mut().expect("it was just added");
            let needs = device.get_buffer_memory_requirements(buffer);
            let suits = |&index: &u32| {
                needs.memory_type_bits >> index & 1 == 1
                    && memory.memory_types[index as usize].property_flags.contains(shared)
            };
            let kind = (0..memory.memory_type_count).find(suits).ok_or(vk::Result::ERROR_MEMORY_MAP_FAILED)?;
            let allocation = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(kind);
            array.memory = device.allocate_memory(&allocation, None)?;
            device.bind_buffer_memory(buffer, array.memory, 0)?;
            array.bytes = device.map_memory(array.memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?.cast();
            array.bytes.write_bytes(0, room);
            std::slice::from_raw_parts_mut(array.bytes, room)[..contents.len()].copy_from_slice(contents);
        }
        Ok(())
    }

    /// Runs `shader` on the arrays, and waits for it.
    fn run(&mut self, shader: &Pipeline, groups: u32) -> Result<(), vk::Result> {
        let Vulkan { device, queue, queue_family, .. } = self.vulkan;
        let (storage, compute) = (vk::DescriptorType::STORAGE_BUFFER, vk::PipelineBindPoint::COMPUTE);
        let sizes = [vk::DescriptorPoolSize { ty: storage, descriptor_count: self.arrays.len() as u32 }];
        let whole = |array: &Array| vk::DescriptorBufferInfo { buffer: array.buffer, offset: 0, range: vk::WHOLE_SIZE };
        let (buffers, layouts) = (Vec::from_iter(self.arrays.iter().map(whole)), [shader.set_layout]);
        let written = vk::MemoryBarrier::default().src_access_mask(vk::AccessFlags::SHADER_WRITE);
        // SAFETY: each structure outlives the call that reads it, the handles are this device's, the shader has a
        // binding for each array, and the lock keeps other threads from the queue.
        unsafe {
            let pool = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            self.descriptors = device.create_descriptor_pool(&pool, None)?;
            let set = vk::DescriptorSetAllocateInfo::default().descriptor_pool(self.descriptors).set_layouts(&layouts);
            let sets = device.allocate_descriptor_sets(&set)?;
            let write = vk::WriteDescriptorSet::default().dst_set(sets[0]).descriptor_type(storage);
            device.update_descriptor_sets(&[write.buffer_info(&buffers)], &[]);

            let pool = vk::CommandPoolCreateInfo::default().queue_family_index(*queue_family);
            self.commands = device.create_command_pool(&pool, None)?;
            let one = vk::CommandBufferAllocateInfo::default().command_pool(self.commands).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&one)?[0];
            device.begin_command_buffer(commands, &Default::default())?;
            device.cmd_bind_pipeline(commands, compute, shader.pipeline);
            device.cmd_bind_descriptor_sets(commands, compute, shader.layout, 0, &sets, &[]);
            device.cmd_dispatch(commands, groups, 1, 1);
            let (from, to) = (vk::PipelineStageFlags::COMPUTE_SHADER, vk::PipelineStageFlags::HOST);
            let readable = [written.dst_access_mask(vk::AccessFlags::HOST_READ)];
            device.cmd_pipeline_barrier(commands, from, to, Default::default(), &readable, &[], &[]);
            device.end_command_buffer(commands)?;

            let queue = queue.lock().expect("a panic ends the sweep");
            device.queue_submit(
                *queue,
                &[vk::SubmitInfo::default().command_buffers(&[commands])],
                vk::Fence::null(),
            )?;
            device.queue_wait_idle(*queue)
        }
    }
}

impl Drop for Launch<'_> {
    fn drop(&mut self) {
        let device = &self.vulkan.device;
        // SAFETY: the run has ended or never began, and Vulkan ignores a null handle.
        unsafe {
            device.destroy_command_pool(self.commands, None);
            device.destroy_descriptor_pool(self.descriptors, None);
            for array in &self.arrays {
                device.destroy_buffer(array.buffer, None);
                device.free_memory(array.memory, None);
            }
        }
    }
}
