export const meta = {description: 'Fans out'};
